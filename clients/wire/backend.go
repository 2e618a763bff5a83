package wire

import "time"

// What a game server can ask for, on the admins' request subject.
const (
	OpRegister = "register"
	OpAccept   = "accept"
	OpFinish   = "finish"
)

// MaxCapacity is the most matches of one game server: a list of them all fits in MaxFrame.
const MaxCapacity = 3000

// Registration is what a game server says each time that it renews its lease.
type Registration struct {
	Server  string `json:"server"`
	Address string `json:"address,omitzero"`
	// Capacity is how many matches it can hold in all. Idle is how many rooms it has ready and empty.
	Capacity int `json:"capacity,omitzero"`
	Idle     int `json:"idle,omitzero"`
}

// ServerRequest is any request from a game server.
type ServerRequest struct {
	Op string `json:"op"`
	Registration
	// Matches, with register, are those that the server holds. One that goes unlisted for a lease ends.
	Matches []string `json:"matches,omitzero"`
	Match   string   `json:"match,omitzero"`
}

// Lease answers register.
type Lease struct {
	LeaseMS int64 `json:"lease_ms"`
	// Keys are the Ed25519 public keys that check seat tokens.
	Keys [][]byte `json:"keys"`
	// Release are matches that the server holds and must drop.
	Release []string `json:"release"`
}

// Ev implements Event.
func (*Lease) Ev() string { return "ok" }

// The events that describe a match to back ends.
const (
	MatchStarted  = "started"
	MatchEnded    = "ended"
	MatchAllocate = "allocate"
	MatchRelease  = "release"
)

// MatchEvent tells back ends about a match. Only allocate has Profiles and Seed.
type MatchEvent struct {
	Ev       string   `json:"ev"`
	Match    string   `json:"match"`
	Queue    string   `json:"queue"`
	Players  []string `json:"players"`
	Reason   string   `json:"reason,omitzero"`
	Value    string   `json:"value,omitzero"`
	Profiles []Raw    `json:"profiles,omitzero"`
	Seed     *uint32  `json:"seed,omitzero"`
	// Time and Seq are only in the history.
	Time time.Time `json:"time,omitzero"`
	Seq  uint64    `json:"seq,omitzero"`
}

// HistoryRequest asks for a game's match events after a place in the history.
type HistoryRequest struct {
	After uint64 `json:"after"`
}

// History answers a HistoryRequest.
type History struct {
	Events []MatchEvent `json:"events"`
	// Next is the After of the next request. More says that it need not wait.
	Next uint64 `json:"next"`
	More bool   `json:"more,omitzero"`
	// Gap says that events before these may have been discarded.
	Gap bool `json:"gap,omitzero"`
}

// Ev implements Event.
func (*History) Ev() string { return "ok" }

// ServerSubject is where a game server is told to allocate and release rooms.
func ServerSubject(game, server string) string {
	return Subject(PrivateRoot, game, "server."+EscapeToken(server))
}
