// Package relay carries a match's messages and lockstep turns from seat to seat, once and in order.
// Each gateway with a player in the match has a Table, and the Tables copy each other's streams.
// It does no I/O and takes no lock.
package relay

import (
	"slices"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
)

const (
	// afterGrace is how much longer than the grace a table waits for a player to come back for what it holds.
	afterGrace = 5 * time.Second
	// patience is how long to ask around for something before it counts as lost.
	patience = 2 * time.Second
)

// Host is the gateway that a table is in.
type Host interface {
	ID() string
	Now() time.Duration
	// Forward sends to another gateway, or to all if gateway is empty.
	Forward(gateway string, relay link.Relay)
}

// Client is the connection in a seat. Its methods must not call back into the table.
type Client interface {
	Tell(wire.Event)
	// Pass is Tell for a message, which it must not keep.
	Pass(wire.Message)
	// Congested reports that the client should be given no messages for now.
	Congested() bool
	// Prompt sends a beat now, to carry acknowledgements both ways.
	Prompt()
	// Submit sends the owner an intent about this match.
	Submit(link.Intent)
}

// Table is one gateway's view of a match.
type Table struct {
	Match string
	host  Host
	seats []Seat
	// peers are the other gateways that have a seat.
	peers              []string
	grace, turnTimeout time.Duration

	over bool
	// empty has a bit for each seat that has left. Another gateway may know before the owner's mail says so.
	empty uint64
	// usedAt is when a client was last here, and askedAt when the table last sent a Want.
	usedAt, askedAt time.Duration
	// lackingSince is when the table began to lack something that it must deliver, or 0.
	lackingSince time.Duration
}

// New returns an empty table. Update or End says who is at it.
func New(host Host, match string, seats int) *Table {
	t := &Table{Match: match, host: host, seats: make([]Seat, seats), usedAt: host.Now()}
	marks := make([]mark, seats*seats)
	for i := range t.seats {
		t.seats[i] = Seat{table: t, index: i, from: marks[i*seats : (i+1)*seats]}
	}
	return t
}

// Seat returns one of the table's seats.
func (t *Table) Seat(index int) *Seat { return &t.seats[index] }

// Update takes the owner's word on where the players are and who has left.
func (t *Table) Update(news *link.Table) {
	t.grace, t.turnTimeout, t.peers = news.Grace, news.TurnTimeout, nil
	for i, at := range news.Seats {
		s := &t.seats[i]
		if at.Generation < s.Generation && at.Left == "" {
			// The seat's new gateway was quicker than the owner.
			at.Generation, at.Presence = s.Generation, s.Presence
		} else if at.Generation == s.Generation && at.Gateway != "" {
			at.Presence = s.Presence // the seat's own gateway knows better
		}
		at.Generation = max(at.Generation, s.Generation)
		if s.Seat = at; at.Left != "" {
			t.empty |= 1 << i
		}
		if at.Gateway != "" && at.Gateway != t.host.ID() && !slices.Contains(t.peers, at.Gateway) {
			t.peers = append(t.peers, at.Gateway)
		}
	}
	for i, at := range news.Seats {
		t.seats[i].restore(at.Parting)
	}
	t.refresh()
}

// End takes the owner's word that the match is over, and how far each seat's messages went.
func (t *Table) End(news *link.Table) {
	t.over = true
	for i, at := range news.Seats {
		t.seats[i].Sent = at.Sent
		t.seats[i].restore(at.Parting)
	}
	t.refresh()
}

// refresh gives every client here whatever it is due.
func (t *Table) refresh() {
	for i := range t.seats {
		if s := &t.seats[i]; s.client != nil {
			s.catchUp()
		}
	}
	t.trim()
	if t.lacks() {
		t.ask()
	}
}

// Tick acts on deadlines. Time counts toward dropping the table only while players are able to come back.
func (t *Table) Tick(joinable bool) {
	now := t.host.Now()
	for i := range t.seats {
		s := &t.seats[i]
		if s.client != nil || !joinable {
			t.usedAt = now
		}
		if s.client != nil {
			s.tick()
		}
		if len(t.peers) > 0 && s.hosted() && now-s.reportedAt >= heartbeat.Interval {
			s.report()
		}
		t.shedForLaggards(s, now)
	}
	switch {
	case !t.lacks():
		t.lackingSince = 0
	case t.lackingSince == 0:
		t.lackingSince = now
	case now-t.lackingSince >= patience:
		t.writeOff()
	default:
		t.ask()
	}
}

// Spent reports whether nobody can need the table any more.
func (t *Table) Spent() bool {
	holds := !t.over
	for i := range t.seats {
		if t.seats[i].client != nil {
			return false
		}
		holds = holds || len(t.seats[i].streams[link.Messages].entries) > 0
	}
	return !holds || t.host.Now()-t.usedAt > t.grace+afterGrace
}

// lacks reports whether the owner has spoken of messages or inputs that never arrived here.
func (t *Table) lacks() bool {
	for i := range t.seats {
		s := &t.seats[i]
		if (t.over || s.Left != "") && s.streams[link.Messages].last < s.Sent ||
			!t.over && s.DroppedFrom != nil && s.streams[link.Inputs].last < *s.DroppedFrom {
			return true
		}
	}
	return false
}

// writeOff gives up on what the table lacks, so that clients hear of the loss and go on.
func (t *Table) writeOff() {
	for i := range t.seats {
		s := &t.seats[i]
		if messages := &s.streams[link.Messages]; (t.over || s.Left != "") && messages.last < s.Sent {
			messages.add(link.Entry{Seq: s.Sent, Gap: true}, t.host.Now())
		}
		if inputs := &s.streams[link.Inputs]; s.DroppedFrom != nil {
			inputs.last = max(inputs.last, *s.DroppedFrom)
		}
	}
	t.refresh()
}
