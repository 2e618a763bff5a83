package wire

// Event is a frame from the server. Events are passed as pointers.
type Event interface {
	// Ev is the event's name on the wire.
	Ev() string
}

// Welcome answers a connection's first frame.
type Welcome struct {
	Player string `json:"player"`
	Token  string `json:"token"`
	// Resumed says that the server remembers this run's numbered requests.
	Resumed bool `json:"resumed,omitzero"`
	// Place is where the player is: one of the Place constants.
	Place string `json:"place,omitzero"`
	// Match is the match whose matched or ended event follows.
	Match string `json:"match,omitzero"`
	// Rate and ByteRate are what a connection may send each second; 0 is no limit.
	Rate     int `json:"rate,omitzero"`
	ByteRate int `json:"byte_rate,omitzero"`
}

// Where a player can be. Nowhere is the empty string.
const (
	PlaceLine  = "line"
	PlaceOffer = "offer"
	PlaceRoom  = "room"
	PlaceMatch = "match"
)

// OK answers a request that had an id.
type OK struct {
	ID    Raw    `json:"id,omitzero"`
	Value Raw    `json:"value,omitzero"`
	Rev   uint64 `json:"rev,omitzero"`
	// Results answers txn, one for each of its ops.
	Results []OK      `json:"results,omitzero"`
	Vars    []Var     `json:"vars,omitzero"`
	Rooms   []Listing `json:"rooms,omitzero"`
	// Next is the after of the next page, if there is one.
	Next string `json:"next,omitzero"`
}

// Queued gives a player's place in line.
type Queued struct {
	Ticket uint64 `json:"ticket"`
	Ahead  int    `json:"ahead"`
	Last   bool   `json:"last"`
	// Have of Size seats could be filled now.
	Have int `json:"have"`
	Size int `json:"size"`
	// WaitMS estimates the remaining wait from recent ones.
	WaitMS *int64 `json:"wait_ms,omitzero"`
	// StartsMS counts down to a start with empty seats.
	StartsMS *int64 `json:"starts_ms,omitzero"`
}

// Offer asks a player to confirm a match.
type Offer struct {
	Match     string `json:"match"`
	ExpiresMS int64  `json:"expires_ms"`
	// Answered says that the player's earlier answer stands.
	Answered bool `json:"answered,omitzero"`
}

// Matched starts or resumes a match.
type Matched struct {
	Match    string   `json:"match"`
	Seat     int      `json:"seat"`
	Players  []string `json:"players"`
	Profiles []Raw    `json:"profiles"`
	Seed     uint32   `json:"seed"`
	Resumed  bool     `json:"resumed,omitzero"`
	// Sent is the number before that of the next message on this connection.
	Sent       uint32 `json:"sent,omitzero"`
	InputDelay int    `json:"input_delay"`
	// Server is set in a queue that hands its matches to game servers.
	Server *GameServer `json:"server,omitzero"`
}

// GameServer tells a player where the match is played.
type GameServer struct {
	Address string `json:"address"`
	Token   string `json:"token"`
}

// Message is what another seat sent. Binary ones travel in binary frames.
type Message struct {
	From   int    `json:"from"`
	Seq    uint32 `json:"seq"`
	Data   Raw    `json:"data"`
	Binary bool   `json:"-"`
}

// Gap says that messages from a seat, numbered up to Seq, may be lost for good.
type Gap struct {
	From int    `json:"from"`
	Seq  uint32 `json:"seq"`
}

// Presence says that another seat is present, away or offline.
type Presence struct {
	Seat  int    `json:"seat"`
	State string `json:"state"`
}

// Left says that a seat is empty for good while play goes on.
type Left struct {
	Seat   int    `json:"seat"`
	Reason string `json:"reason"`
}

// Rematch lists the seats that want to play again.
type Rematch struct {
	Match string `json:"match"`
	Seats []int  `json:"seats"`
}

// Displaced says that the player's ticket is gone.
type Displaced struct {
	RetryMS int64  `json:"retry_ms"`
	Reason  string `json:"reason"`
}

// Ended says that the match is over for this player.
type Ended struct {
	Match  string `json:"match"`
	Reason string `json:"reason"`
}

// Why a player is out of a line, room or match.
const (
	ReasonLeft            = "left"
	ReasonOpponentLeft    = "opponent_left"
	ReasonOpponentOffline = "opponent_offline"
	ReasonTimedOut        = "timed_out"
	ReasonRematch         = "rematch"
	ReasonTaken           = "taken"
	ReasonKicked          = "kicked"
	ReasonFinished        = "finished"
	ReasonServerLost      = "server_lost"
)

// Room is the state of the player's room.
type Room struct {
	Code     string   `json:"code"`
	Host     string   `json:"host"`
	Players  []string `json:"players"`
	Profiles []Raw    `json:"profiles"`
	Private  bool     `json:"private"`
	Size     int      `json:"size"`
	// StartsMS is set while a full room counts down.
	StartsMS *int64 `json:"starts_ms,omitzero"`
	Begun    bool   `json:"begun,omitzero"`
}

// RoomLeft says that the player is no longer in their room.
type RoomLeft struct {
	Reason string `json:"reason"`
}

// Listing is a room as the lobby shows it, and the value of its lobby variable.
type Listing struct {
	Code    string `json:"code"`
	Queue   string `json:"queue"`
	Value   string `json:"value,omitzero"`
	Players int    `json:"players"`
	Size    int    `json:"size"`
	// Profile is the host's.
	Profile Raw `json:"profile,omitzero"`
	// Order is lower for older rooms.
	Order uint64 `json:"order"`
}

// Turn is one complete lockstep turn. Inputs of Dropped seats are null.
type Turn struct {
	Turn    uint32 `json:"turn"`
	Inputs  []Raw  `json:"inputs"`
	Dropped []int  `json:"dropped,omitzero"`
}

// Waiting names the seats that hold up a turn.
type Waiting struct {
	Turn  uint32 `json:"turn"`
	Seats []int  `json:"seats"`
}

// Desync says that the hashes sent with a turn's inputs differ.
type Desync struct {
	Turn   uint32   `json:"turn"`
	Hashes []string `json:"hashes"`
}

// Var is a variable's value or its deletion. Beats have no Rev.
type Var struct {
	Name    string `json:"name"`
	Value   Raw    `json:"value,omitzero"`
	Rev     uint64 `json:"rev,omitzero"`
	Deleted bool   `json:"deleted,omitzero"`
	// Created is the revision that made the variable. Only listings and a watch's first values have it.
	Created uint64 `json:"created,omitzero"`
}

// Reset says that a watch starts again: current values follow, then Synced.
type Reset struct {
	Prefix string `json:"prefix"`
}

// Synced ends the values that follow a Reset. Variables not among them are gone.
type Synced struct {
	Prefix string `json:"prefix"`
}

// Beat asks for an echo.
type Beat struct {
	V int `json:"v"`
	// Acked is the number up to which the player's messages need not be kept.
	Acked uint32 `json:"acked,omitzero"`
	// Turn is the first turn whose input the player must still keep.
	Turn uint32 `json:"turn,omitzero"`
}

func (*Welcome) Ev() string   { return "welcome" }
func (*OK) Ev() string        { return "ok" }
func (*Error) Ev() string     { return "error" }
func (*Queued) Ev() string    { return "queued" }
func (*Offer) Ev() string     { return "offer" }
func (*Matched) Ev() string   { return "matched" }
func (*Message) Ev() string   { return "message" }
func (*Gap) Ev() string       { return "gap" }
func (*Presence) Ev() string  { return "presence" }
func (*Left) Ev() string      { return "left" }
func (*Rematch) Ev() string   { return "rematch" }
func (*Displaced) Ev() string { return "displaced" }
func (*Ended) Ev() string     { return "ended" }
func (*Room) Ev() string      { return "room" }
func (*RoomLeft) Ev() string  { return "room_left" }
func (*Turn) Ev() string      { return "turn" }
func (*Waiting) Ev() string   { return "waiting" }
func (*Desync) Ev() string    { return "desync" }
func (*Var) Ev() string       { return "var" }
func (*Reset) Ev() string     { return "reset" }
func (*Synced) Ev() string    { return "synced" }
func (*Beat) Ev() string      { return "beat" }
