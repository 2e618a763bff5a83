package gateway

// Conn is a client's end of a session: a WebSocket, or an adapter for another protocol.
// Its methods may be called from any goroutine.
type Conn interface {
	// Write copies a frame into a buffer. The gateway holds its lock, so Write must not block or call back.
	Write(binary bool, frame []byte)
	// Close asks for the connection to end after the frames written so far, under the same rules as Write.
	Close(code int, reason string)
	// Backlog is the number of bytes written that the client has not taken, under the same rules as Write.
	Backlog() int
	// Flush carries out Write and Close without waiting for the client. It is called outside the lock.
	Flush()
}

// Client says who is behind a Conn.
type Client struct {
	Game string
	// Address is what limits per address count by. Empty is exempt.
	Address string
	// Trusted clients, such as back ends, may use every variable that is not the server's, and have no rate limit.
	Trusted bool
	// Unseen clients only use variables: they get no beats and are not counted as online.
	Unseen bool
}
