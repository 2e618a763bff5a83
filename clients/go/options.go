package duovar

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
)

// defaultPatience is as long as the server remembers a client's requests.
const defaultPatience = 5 * time.Minute

// Option adjusts [Pair] or [Dial]. Those that describe the wanted match can also be given to
// [Client.Queue], [Client.CreateRoom] and [Client.JoinRoom].
type Option func(*options)

type options struct {
	urls        []string
	token       string
	profile     wire.Raw
	status      func(Status)
	patience    time.Duration
	http        *http.Client
	nats        *nats.Conn
	natsOptions []nats.Option

	// wanted holds the fields of a queue or create request.
	wanted wire.Request
	accept func(context.Context, Offer) bool
	err    error
}

func (o options) with(more []Option) options {
	for _, apply := range more {
		apply(&o)
	}
	return o
}

func (o *options) json(value any) wire.Raw {
	text, err := toJSON(value)
	if err != nil {
		o.err = err
	}
	return text
}

// WithQueue names the queue. The default is "default".
func WithQueue(name string) Option { return func(o *options) { o.wanted.Queue = name } }

// WithValue pairs the player only with those who gave the same value, such as a mode or region.
func WithValue(value string) Option { return func(o *options) { o.wanted.Value = o.json(value) } }

// WithRating gives the player's level, for a queue that matches by it.
func WithRating(rating float64) Option { return func(o *options) { o.wanted.Rating = &rating } }

// WithSize asks for a table of this many seats instead of the queue's own size.
func WithSize(seats int) Option { return func(o *options) { o.wanted.Size = new(wire.Count(seats)) } }

// WithPrivate keeps a new room out of the lobby.
func WithPrivate() Option { return func(o *options) { o.wanted.Private = new(true) } }

// Offer is a match that waits for the player's answer.
type Offer struct {
	Match string
	// Expires is how long the seat is safe from other players.
	Expires time.Duration
}

// WithAccept asks before each offer is answered, for games with a Ready button. accept runs on its
// own goroutine, and its context ends when the offer does. False gives up with [ErrDeclined].
func WithAccept(accept func(context.Context, Offer) bool) Option {
	return func(o *options) { o.accept = accept }
}

// WithProfile sets a little JSON, such as a name, that opponents see.
func WithProfile(profile any) Option { return func(o *options) { o.profile = o.json(profile) } }

// WithToken brings back the player whose [Client.Token] it is.
func WithToken(token string) Option { return func(o *options) { o.token = token } }

// WithStatus reports progress. Calls come one at a time and in order, on a goroutine that does
// not hold up the connection. report must not wait for a match.
func WithStatus(report func(Status)) Option { return func(o *options) { o.status = report } }

// WithURLs names more nodes of the same cluster, to be tried in turn.
func WithURLs(urls ...string) Option {
	return func(o *options) { o.urls = slices.Concat(o.urls, urls) }
}

// WithPatience sets how long to keep reconnecting before failing with [ErrUnreachable].
// The default is five minutes, and 0 is for ever.
func WithPatience(d time.Duration) Option { return func(o *options) { o.patience = d } }

// WithHTTPClient makes WebSocket connections through client, for a proxy or private certificates.
func WithHTTPClient(client *http.Client) Option { return func(o *options) { o.http = client } }

// WithNATS plays over a NATS connection that has admin rights, and leaves it open. Pass "" as the URL.
func WithNATS(conn *nats.Conn) Option { return func(o *options) { o.nats = conn } }

// WithNATSOptions supplies credentials and other options for nats:// and tls:// URLs.
func WithNATSOptions(more ...nats.Option) Option {
	return func(o *options) { o.natsOptions = slices.Concat(o.natsOptions, more) }
}
