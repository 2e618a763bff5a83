package owner

import (
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/pairing"
)

// apply carries out an intent if it is its connection's next, and answers it again if it is a repeat.
func (o *Owner) apply(g *gateway, in *link.Intent) {
	s := g.sessions[in.Conn]
	if s == nil && in.Kind == link.Hello {
		s = o.connect(g, in)
	}
	switch {
	case s == nil:
		o.disown(g, in)
		return
	case in.Kind.Ends():
		o.disconnect(s, in)
		return
	case in.Seq > s.Seq+1:
		return // one was lost, and the gateway will send both again
	}
	o.caused = 0
	fresh := in.Seq > s.Seq
	if fresh {
		s.Seq = in.Seq
		s.dropReplies(in.Done, 0)
		o.touch(s)
		o.report(s, in)
	}
	settled := link.Note{Kind: link.Answer, Conn: in.Conn, Seq: in.Seq}
	switch in.Kind {
	case link.Hello, link.Sync:
		o.describe(s, in.Kind == link.Hello)
	case link.Page:
		settled.Vars, settled.More = o.page(s, in)
	case link.Request:
		r := o.request(s, in, fresh)
		settled.Frame, settled.Refusal = r.Frame, r.Refusal
	default:
	}
	o.settle()
	settled.Caused = o.caused
	o.note(g, settled)
}

// disown closes a connection that is not any player's newest. Its gateway missed the news, so a Sync is on its way.
func (o *Owner) disown(g *gateway, in *link.Intent) {
	if in.Kind != link.Sync && !in.Kind.Ends() {
		return
	}
	code := wire.CloseRestart
	if in.Who != nil {
		if s := o.sessions[playerKey{in.Who.Game, in.Who.Player}]; s != nil && (s.Gateway != g.id || s.Conn != in.Conn) {
			code = wire.CloseReplaced
		}
	}
	o.note(g, link.Note{Kind: link.Close, Conn: in.Conn, Code: code})
}

// report passes on what the gateway has seen of a player.
func (o *Owner) report(s *session, in *link.Intent) {
	p := s.player
	if p == nil {
		return
	}
	o.rules.NoteSent(p, in.Match, sentIn(in))
	if in.Presence != p.Presence() {
		o.rules.SetPresence(p, in.Presence, silence(in))
	}
	switch in.Kind {
	case link.Played:
		o.rules.Played(p, in.Match, in.Empty, in.Turns)
	case link.Stalled:
		o.rules.TimeOut(p, in.Match)
	default:
	}
}

func sentIn(in *link.Intent) pairing.Sent { return pairing.Sent{Last: in.Sent, Parting: in.Parting} }

// silence is how much of the grace an intent uses up. More than it takes to notice would be the server's own delay.
func silence(in *link.Intent) time.Duration { return min(in.Silent, heartbeat.Silence+heartbeat.Tick) }

// describe tells a connection where its player is. Nothing that happened before a Hello is news of its own.
func (o *Owner) describe(s *session, hello bool) {
	for _, effect := range o.rules.Settle() {
		if !hello || effect.To != s.player {
			o.carryOut(effect, false)
		}
	}
	where := link.Note{Kind: link.Whereabouts, Conn: s.Conn, Resumed: s.Resumed}
	if p := s.player; p != nil {
		if m, _ := p.Match(); m != nil {
			where.Match, where.Inherited = m.ID, m.ID == s.Inherited
		} else if p.Notice() != nil {
			where.Match = p.Notice().Match
		}
		where.Place = p.Place()
		where.InRoom = p.InRoom() || where.Match != "" || p.Notice() != nil && p.Notice().Place == wire.PlaceRoom
		o.rules.Describe(p)
	}
	o.note(s.gateway, where)
	for _, effect := range o.rules.Settle() {
		o.carryOut(effect, true)
	}
}

// request applies a client's request once, however often the gateway or the client sends it.
func (o *Owner) request(s *session, in *link.Intent, fresh bool) reply {
	request := &o.parsed
	*request = wire.Request{}
	if err := request.Parse(in.Frame); err != nil {
		return answer(request, wire.OK{}, err)
	}
	n, read := uint64(request.N), request.ReadsOnly()
	if !read && (!fresh || n > 0 && n <= s.N) {
		return s.repeatReply(in.Seq, request)
	}
	ok, refusal := o.perform(s, request)
	r := answer(request, ok, refusal)
	if fresh {
		s.dropReplies(in.Done, uint64(request.Ack))
	}
	if !read && (r.Frame != nil || n > 0) {
		r.Seq, r.N, s.N = in.Seq, n, max(s.N, n)
		s.keepReply(r)
	}
	return r
}
