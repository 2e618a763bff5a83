//go:build unix

package web

import (
	"math"
	"syscall"
)

// fileLimit is how many files and sockets the process may have open.
func fileLimit() int {
	limit := syscall.Rlimit{Cur: math.MaxInt32}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return int(min(limit.Cur, math.MaxInt32))
}
