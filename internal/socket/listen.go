package socket

import (
	"context"
	"net"
)

// Listen opens a TCP port whose connections are cheap to accept.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	// Keep-alive would cost four system calls a connection, and beats and pings find dead peers sooner.
	config := net.ListenConfig{KeepAlive: -1, Control: tuneListener}
	config.SetMultipathTCP(false)
	return config.Listen(ctx, "tcp", address)
}
