//go:build !unix

package bench

var readAll = readPlainly
