package owner

import (
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/pairing"
)

const (
	sessionPrefix = cloudvar.InternalPrefix + "session."
	// helloRace is how much older a hello at another gateway can be, and be taken for late. A live client
	// just tries again, so this is also the longest that a wrong clock can keep one waiting.
	helloRace = 10 * time.Second
)

type playerKey struct{ game, id string }

// session is the owner's side of a player's newest connection, or of their last.
type session struct {
	playerKey
	sessionRecord
	// player is nil for a session that only uses variables.
	player *pairing.Player
	// gateway is nil while there is no connection.
	gateway  *gateway
	watching bool
	unsaved  bool
}

// sessionRecord is part of the stored format. It is committed with the effects of each intent, which makes a repeat harmless.
type sessionRecord struct {
	Gateway    string `json:"gateway"`
	Conn       uint64 `json:"conn"`
	At         int64  `json:"at,omitzero"`
	Open       bool   `json:"open,omitzero"`
	Generation uint64 `json:"generation"`
	Since      uint64 `json:"since"`
	// Seq is the connection's last intent that was applied, and N the run's last numbered request.
	Seq     uint64  `json:"seq"`
	N       uint64  `json:"n,omitzero"`
	Replies []reply `json:"replies,omitzero"`

	Run     string `json:"run,omitzero"`
	Attempt uint64 `json:"attempt,omitzero"`
	// Inherited is the match that the player was already in when the run first connected.
	Inherited string `json:"inherited,omitzero"`
	// Resumed says that the run had connected before.
	Resumed bool     `json:"resumed,omitzero"`
	Rating  *float64 `json:"rating,omitzero"`
	Trusted bool     `json:"trusted,omitzero"`
	Unseen  bool     `json:"unseen,omitzero"`

	Admission *admission `json:"admission,omitzero"`
}

// connect makes a connection its player's newest, unless it is known to be older than the one that they have.
func (o *Owner) connect(g *gateway, in *link.Intent) *session {
	if o.turnAway(g, in) {
		return nil
	}
	who := in.Who
	key := playerKey{who.Game, who.Player}
	s := o.sessions[key]
	sameRun := s != nil && who.Run != "" && who.Run == s.Run
	switch {
	case s == nil:
		s = &session{playerKey: key}
		o.sessions[key] = s
	case s.Gateway == g.id && in.Conn < s.Conn && s.Open && !sameRun:
		o.note(g, link.Note{Kind: link.Close, Conn: in.Conn, Code: wire.CloseReplaced})
		return nil
	case s.Gateway == g.id && in.Conn <= s.Conn && !s.Open,
		sameRun && who.Attempt < s.Attempt,
		s.Gateway != g.id && !sameRun && who.At < s.At && s.At-who.At < helloRace.Milliseconds(),
		who.Gone && s.Open && !sameRun:
		o.note(g, link.Note{Kind: link.Close, Conn: in.Conn, Code: wire.CloseRestart})
		return nil
	case s.Open:
		o.hangUp(s, wire.CloseReplaced)
	}
	if s.Generation++; s.Gateway != g.id {
		s.Since = s.Generation
	}
	s.Resumed = sameRun
	s.resetReplies()
	s.Gateway, s.Conn, s.At, s.Seq, s.Open = g.id, in.Conn, who.At, 0, true
	s.Run, s.Attempt, s.Rating, s.Trusted = who.Run, who.Attempt, who.Rating, who.Trusted
	s.Unseen = who.Unseen && s.player == nil
	o.admit(s, who.Proof)
	o.attach(s, in.Presence, who.Profile)
	if !s.Resumed && s.player != nil {
		s.Inherited = ""
		if m, _ := s.player.Match(); m != nil {
			s.Inherited = m.ID
		}
	}
	return s
}

// attach links a session to its gateway and its player.
func (o *Owner) attach(s *session, presence heartbeat.Presence, profile wire.Raw) {
	if !s.Unseen {
		s.player = o.rules.Player(s.game, s.id)
	}
	if !s.Open {
		o.remember(s)
		return
	}
	s.gateway = o.gateway(s.Gateway)
	s.gateway.sessions[s.Conn] = s
	if s.player != nil {
		o.rules.Connect(s.player, presence, profile)
	}
}

// hangUp parts a session from its connection.
func (o *Owner) hangUp(s *session, code int) {
	o.note(s.gateway, link.Note{Kind: link.Close, Conn: s.Conn, Code: code})
	o.part(s)
}

func (o *Owner) part(s *session) {
	g := s.gateway
	delete(g.sessions, s.Conn)
	if s.watching {
		if g.watched[s.game]--; g.watched[s.game] == 0 {
			delete(g.watched, s.game)
		}
	}
	s.gateway, s.Open, s.watching = nil, false, false
	o.touch(s)
}

// disconnect applies a connection's last intent.
func (o *Owner) disconnect(s *session, in *link.Intent) {
	o.hangUp(s, wire.CloseRestart)
	if p := s.player; p != nil {
		o.rules.NoteSent(p, in.Match, sentIn(in))
		if in.Kind == link.Left {
			_ = o.rules.Leave(p, "") // a match on a game server goes on
		}
		if in.Kind == link.Stranded {
			o.rules.Strand(p)
		} else {
			o.rules.Disconnect(p, silence(in))
		}
		o.settle()
	}
	if in.Kind != link.Left || !o.forget(s) {
		o.remember(s)
	}
}

func (o *Owner) touch(s *session) {
	if !s.unsaved {
		s.unsaved, o.unsaved = true, append(o.unsaved, s)
	}
}

func (o *Owner) saveSessions() {
	for _, s := range o.unsaved {
		if s.unsaved = false; o.sessions[s.playerKey] == s {
			o.store.Set(s.game, sessionPrefix+s.id, wire.MarshalString(&s.sessionRecord))
		} else {
			o.store.Delete(s.game, sessionPrefix+s.id)
		}
	}
	o.unsaved = nil
}

// recoverSessions takes connected players for present until their gateways say otherwise, or lapse.
func (o *Owner) recoverSessions() error {
	for _, game := range o.store.Games() {
		err := pairing.Load(o.store, game, sessionPrefix, func(id string, record *sessionRecord) error {
			s := &session{playerKey: playerKey{game, id}, sessionRecord: *record}
			o.sessions[s.playerKey] = s
			o.attach(s, heartbeat.Present, nil)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// viewer returns what a session may read. Those who stay to a match's end see its variables until they are deleted.
func (s *session) viewer() cloudvar.Viewer {
	viewer := cloudvar.Viewer{Player: s.id, Admin: s.Trusted}
	if s.player != nil {
		if m, _ := s.player.Match(); m != nil {
			viewer.Match = m.ID
		} else if notice := s.player.Notice(); notice != nil && notice.Sent != nil {
			viewer.Match = notice.Match
		}
	}
	return viewer
}
