package owner

import (
	"bytes"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
)

// overtime is how long a token that has lapsed can still bring its player back to where they were.
const overtime = 24 * time.Hour

// admission is what a session keeps of the account token that it was last let in with.
type admission struct {
	Digest []byte `json:"digest"`
	// Until is the Unix second at which its overtime ends.
	Until  int64 `json:"until"`
	Lapsed bool  `json:"lapsed,omitzero"`
}

// turnAway closes a connection whose player may not come in, and reports whether it did.
func (o *Owner) turnAway(g *gateway, in *link.Intent) bool {
	who := in.Who
	if ban, banned := o.banOf(who.Game, who.Player); banned && (who.Proof == nil || who.Proof.Lapse == "") {
		o.note(g, closing(in.Conn, wire.CloseForbidden, dismissal("banned", ban)))
		return true
	}
	if who.Proof != nil && who.Proof.Lapse != "" && !o.mayReturn(o.sessions[playerKey{who.Game, who.Player}], who.Proof) {
		o.note(g, closing(in.Conn, wire.CloseBadToken, wire.Errorf(wire.CodeBadToken, "%s", who.Proof.Lapse)))
		return true
	}
	return false
}

func closing(conn uint64, code int, why *wire.Error) link.Note {
	return link.Note{Kind: link.Close, Conn: conn, Code: code, Frame: wire.Encode(why), Reason: why.Message}
}

// mayReturn reports whether a lapsed token is the one that its player came in with, and they have something to come back to.
// A ban takes that away.
func (o *Owner) mayReturn(s *session, proof *link.Proof) bool {
	if s == nil || s.player == nil || s.Admission == nil || !bytes.Equal(s.Admission.Digest, proof.Digest) {
		return false
	}
	notice := s.player.Notice()
	return o.Now().Unix() < s.Admission.Until && (s.player.Place() != "" || notice != nil && notice.Reason != wire.ReasonLeft)
}

// admit notes the token of a connection that was let in.
func (o *Owner) admit(s *session, proof *link.Proof) {
	switch {
	case proof == nil:
	case proof.Lapse == "":
		s.Admission = &admission{Digest: proof.Digest, Until: time.Unix(proof.Expires, 0).Add(overtime).Unix()}
	default: // its key may have been withdrawn long before its expiry
		s.Admission.Lapsed, s.Admission.Until = true, min(s.Admission.Until, o.Now().Add(overtime).Unix())
	}
}

// checkLapse lets one who came back with a lapsed token finish, but not start anything new.
func (s *session) checkLapse(op string) *wire.Error {
	if s.Admission == nil || !s.Admission.Lapsed {
		return nil
	}
	if op == wire.OpRematch || op == wire.OpCreate || op == wire.OpJoin || op == wire.OpQueue && s.player.Place() == "" {
		return wire.Errorf(wire.CodeBadToken, "the token has lapsed: connect with a new one to play again")
	}
	return nil
}
