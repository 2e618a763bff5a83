package wire

// What an admin can ask about a game, on its request subject. docs/operations.md describes them.
const (
	OpRemove = "remove"
	OpBan    = "ban"
	OpUnban  = "unban"
	OpErase  = "erase"
	OpSurvey = "survey"
)

// What an admin can ask about the whole server, on AdminSubject. OpSurvey there lists the games.
const (
	OpCensus     = "census"
	OpToken      = "token"
	OpRevoke     = "revoke"
	OpRotateKeys = "rotate_keys"
	OpRetireKeys = "retire_keys"
)

// AdminSubject takes the requests that are about no one game.
const AdminSubject = PrivateRoot + ".server"

// What an operator's token opens. The dashboard's opens the metrics too.
const (
	ScopeDashboard = "dashboard"
	ScopeMetrics   = "metrics"
)

// AdminRequest is any of those requests.
type AdminRequest struct {
	Op     string `json:"op"`
	Player string `json:"player,omitzero"`
	// Reason is told to a player who is removed or banned.
	Reason string `json:"reason,omitzero"`
	// TTL is the life of a ban or a token.
	TTL   Count  `json:"ttl_ms,omitzero"`
	Scope string `json:"scope,omitzero"`
	Keep  Count  `json:"keep,omitzero"`

	// Of is what a survey lists: those whose keys start with Prefix, past the key After.
	Of     string `json:"of,omitzero"`
	Prefix string `json:"prefix,omitzero"`
	After  string `json:"after,omitzero"`
	// Since, if set, asks a census for the samples after that Unix millisecond.
	Since *Count `json:"since,omitzero"`
}

// AdminOK answers one. Each op fills its own fields.
type AdminOK struct {
	ID Raw `json:"id,omitzero"`
	// Removed says that the player was connected or had a place. Deleted counts variables.
	Removed bool   `json:"removed,omitzero"`
	Deleted int    `json:"deleted,omitzero"`
	Token   string `json:"token,omitzero"`
	Keys    int    `json:"keys,omitzero"`
	Rows    []Raw  `json:"rows,omitzero"`
	Next    string `json:"next,omitzero"`
	Census  Raw    `json:"census,omitzero"`
}

// Ev implements Event.
func (*AdminOK) Ev() string { return "ok" }

// Ban is a row of the survey of bans. Until is a Unix millisecond, or 0 for good.
type Ban struct {
	Player string `json:"player"`
	Reason string `json:"reason,omitzero"`
	Until  int64  `json:"until,omitzero"`
}
