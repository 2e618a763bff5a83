package cluster

import "syscall"

// tiedToParent keeps Ctrl-C from a child, so that Stop can end them in order, and kills it if the parent dies.
func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
