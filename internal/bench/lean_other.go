//go:build !linux

package bench

import "net"

func lean(conn net.Conn) stream { return plainStream{conn} }
