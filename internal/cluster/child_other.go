//go:build !linux

package cluster

import "syscall"

// tiedToParent leaves a child in the terminal's process group, where Ctrl-C reaches it.
func tiedToParent() *syscall.SysProcAttr { return nil }
