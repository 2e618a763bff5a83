// Package duovar is the Go client. [Pair] gets a player into a match with one call; [Dial] returns
// a [Client] for variables, rooms and match after match. Both reconnect and resume by themselves,
// and everything here is safe for concurrent use. docs/go.md is the guide.
package duovar

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

// closeWait is how long Close tries to deliver what has been sent.
const closeWait = 5 * time.Second

// Client is one player of one game.
type Client struct {
	game    string
	options options
	run     string
	// life ends when the client stops connecting, and done closes when it has let go of its socket.
	life context.Context
	stop context.CancelCauseFunc
	done chan struct{}
	// discard closes when nobody wants unread messages any more.
	discard     chan struct{}
	discardOnce sync.Once
	statuses    *reporter

	// mu guards the rest, and the state of every Match, Room and Watcher of this client.
	mu sync.Mutex
	// changed, if anyone waits, closes at the next change of state.
	changed       chan struct{}
	player, token string
	away          bool
	// conn is nil between connections.
	conn    *connection
	calls   calls
	search  *search
	offer   *wire.Offer
	roster  *wire.Room
	room    *Room
	match   *Match
	watches map[string]*watch
	// single clients belong to a match, and stop when it ends.
	single bool
}

// Dial connects to a game at a ws://, wss://, nats:// or tls:// URL. It fails if no server can be
// reached now; later losses are repaired. ctx bounds only this call.
func Dial(ctx context.Context, url, game string, with ...Option) (*Client, error) {
	if err := wire.CheckGame(game); err != nil {
		return nil, err
	}
	o := options{patience: defaultPatience}.with(with)
	dialers, err := o.dialers(url, game)
	if err != nil {
		return nil, err
	}
	if _, err := encode(&wire.Request{Token: o.token, Profile: o.profile}, o.err); err != nil {
		return nil, err
	}
	c := &Client{
		game: game, options: o, run: rand.Text(), token: o.token,
		watches: map[string]*watch{},
		done:    make(chan struct{}), discard: make(chan struct{}), statuses: &reporter{to: o.status},
	}
	c.life, c.stop = context.WithCancelCause(context.Background())
	go c.stayConnected(dialers)

	// A returning player waits for the news of where they are.
	c.mu.Lock()
	err = c.await(ctx, func() bool { return c.player != "" && (o.token == "" || c.conn != nil && c.conn.settled) })
	c.mu.Unlock()
	if err != nil {
		c.Disconnect()
		return nil, err
	}
	return c, nil
}

// Pair connects, waits in line and returns the match. The connection ends with the match.
// ctx bounds only this call.
func Pair(ctx context.Context, url, game string, with ...Option) (*Match, error) {
	c, err := Dial(ctx, url, game, with...)
	if err != nil {
		return nil, err
	}
	m, err := c.Queue(ctx)
	if err != nil {
		c.Close()
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.single = true
	c.stopIfSpent()
	return m, nil
}

// Player is the player's id.
func (c *Client) Player() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.player
}

// Token brings the player back through [WithToken]. Keep it secret.
func (c *Client) Token() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.token
}

// SetAway tells the server that the game's window was hidden or shown. A player who is away answers no offer.
func (c *Client) SetAway(away bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.away != away {
		c.away = away
		c.post(&wire.Request{Op: wire.OpAway, Away: &away})
		c.answerOffer()
		c.requeueLater()
	}
}

// Done closes when the client has stopped for good.
func (c *Client) Done() <-chan struct{} { return c.done }

// Err is nil until the client has stopped, and then says why.
func (c *Client) Err() error { return context.Cause(c.life) }

// Close leaves any line, room or match and ends the connection. It spends up to five seconds on
// delivering messages already sent; [Match.Leave] can wait longer, and reports failure.
func (c *Client) Close() {
	c.mu.Lock()
	m := c.match
	unsent := m != nil && len(m.tail) > 0
	c.mu.Unlock()
	if unsent {
		ctx, cancel := context.WithTimeout(context.Background(), closeWait)
		defer cancel()
		_ = m.Leave(ctx)
	}
	c.shutDown(ErrClosed)
}

// Disconnect ends the connection as a crash would: the player's place is kept for the queue's
// grace, and a client with the same token can take it up.
func (c *Client) Disconnect() { c.shutDown(errDisconnected) }

func (c *Client) shutDown(why error) {
	c.stop(why)
	<-c.done
	c.discardOnce.Do(func() { close(c.discard) })
}

func (c *Client) stopIfSpent() {
	if c.single && c.match == nil && c.search == nil {
		c.stop(ErrClosed)
	}
}

// await releases the lock until ready is true.
func (c *Client) await(ctx context.Context, ready func() bool) error {
	for !ready() {
		select {
		case <-c.done:
			return c.Err()
		default:
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if c.changed == nil {
			c.changed = make(chan struct{})
		}
		changed := c.changed
		c.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		case <-c.done:
		}
		c.mu.Lock()
	}
	return nil
}

// wake makes those in await look again.
func (c *Client) wake() {
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}
