// Package faults tests duovar as real processes that are killed, frozen and cut off, with the Go client
// and the default queue settings. It needs Linux. The tests assert correctness, and only log times.
//
//	go test ./test/faults
//	go test ./test/faults -v -parallel 1 -timeout 30m -full
package faults
