package node

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
)

const (
	rosterSubject = link.Root + ".nodes"
	// ownerTimeout is how long a node, the owner above all, may be silent before it counts as gone.
	ownerTimeout = 6 * link.PingInterval
	// listenFirst is how long a node that has just started listens for an owner.
	listenFirst = 2 * link.PingInterval
	// stagger is how long each standby leaves to the one before it.
	stagger = 2 * link.PingInterval
	// stuckTimeout is how long an owner may wait for one commit before others may try. It outlasts a JetStream election.
	stuckTimeout = 15 * time.Second
)

// Role is what a node does besides being a gateway.
type Role string

// The roles.
const (
	Owner   Role = "owner"
	Standby Role = "standby"
	// Stuck is an owner that cannot commit, and so lets the others try.
	Stuck Role = "stuck"
	// gone is a node's last word.
	gone Role = "gone"
)

// Member is what a node says of itself.
type Member struct {
	ID   string `json:"id"`
	Host string `json:"host"`
	PID  int    `json:"pid"`
	Role Role   `json:"role"`
	// Epoch is the owner's.
	Epoch uint64 `json:"epoch,omitempty"`
	// Settings is the fingerprint of its queue settings.
	Settings string `json:"settings"`
}

type peer struct {
	Member
	heard time.Duration
}

// roster tracks the live nodes, and from that decides when to try for the log. It only avoids
// needless takeovers: safety comes from the log's fence. It runs over plain NATS, which goes on
// through a JetStream election, and on a clock that stops while this process does.
type roster struct {
	conn   *nats.Conn
	logger *slog.Logger
	// changed is signalled when a standby should look at once.
	changed chan struct{}

	// speaking keeps announcements in order. They are made outside mutex, as a connection
	// blocks for seconds while it reconnects to a server that is silent.
	speaking sync.Mutex

	mutex sync.Mutex
	clock heartbeat.Clock
	self  Member
	peers map[string]peer
	// The times of the last announcement, of the last one heard from anyone, and of the owner's last step.
	announced, heard, stepped time.Duration
	// vacantFrom is when the log counts as having no owner, unless one speaks first.
	vacantFrom time.Duration
}

func newRoster(self Member, conn *nats.Conn, logger *slog.Logger) *roster {
	self.Role = Standby
	r := &roster{conn: conn, logger: logger, changed: make(chan struct{}, 1), self: self, peers: map[string]peer{}}
	r.heard = r.now()
	r.vacantFrom = r.heard + listenFirst
	return r
}

func (r *roster) now() time.Duration { return r.clock.Read(time.Now()) }

func (r *roster) hear(message *nats.Msg) {
	var m Member
	if json.Unmarshal(message.Data, &m) != nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now := r.now()
	if now-r.heard > ownerTimeout {
		// The silence was this node's own, and says nothing of the owner.
		r.vacantFrom = now + ownerTimeout
	}
	r.heard = now
	if m.ID == r.self.ID {
		return
	}
	before, known := r.peers[m.ID]
	r.peers[m.ID] = peer{m, now}
	switch m.Role {
	case Owner:
		r.vacantFrom = now + ownerTimeout
	case gone:
		delete(r.peers, m.ID)
		if before.Role == Owner && r.newestEpoch() == 0 {
			r.vacantFrom = now
			signal(r.changed)
		}
	}
	if !known && m.Role != gone && m.Settings != r.self.Settings {
		r.logger.Warn("another node has different queue settings; the owner's apply, so give all nodes the same file",
			"host", m.Host, "pid", m.PID, "theirs", m.Settings, "ours", r.self.Settings)
	}
}

func (r *roster) tick() {
	r.mutex.Lock()
	now := r.now()
	maps.DeleteFunc(r.peers, func(_ string, p peer) bool { return now-p.heard > ownerTimeout })
	if r.self.Role == Owner && now-r.stepped > stuckTimeout {
		r.self.Role = Stuck
	}
	due := now-r.announced >= link.PingInterval-heartbeat.Tick && r.self.Role != gone
	r.mutex.Unlock()
	if due {
		r.announce()
	}
}

func (r *roster) announce() {
	r.speaking.Lock()
	defer r.speaking.Unlock()
	r.mutex.Lock()
	r.announced = r.now()
	text, _ := json.Marshal(r.self) // which operators can read too
	r.mutex.Unlock()
	// Failing to speak is the very thing that the others watch for.
	_ = r.conn.Publish(rosterSubject, text)
}

func (r *roster) become(role Role, epoch uint64) {
	r.mutex.Lock()
	r.self.Role, r.self.Epoch = role, epoch
	r.stepped = r.now()
	r.vacantFrom = r.stepped + ownerTimeout
	r.mutex.Unlock()
	r.announce()
}

func (r *roster) leave() { r.become(gone, 0) }

// step notes that the owner is not stuck, and reports whether it is still the newest.
func (r *roster) step() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.self.Role, r.stepped = Owner, r.now()
	return r.newestEpoch() <= r.self.Epoch
}

func (r *roster) newestEpoch() (epoch uint64) {
	for _, p := range r.peers {
		epoch = max(epoch, p.Epoch)
	}
	return epoch
}

// myTurn reports whether the log has no owner and the standbys before this one have had their chance.
func (r *roster) myTurn() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now, turn := r.now(), r.vacantFrom
	for _, p := range r.peers {
		if p.Role == Standby && p.ID < r.self.ID {
			turn += stagger
		}
	}
	return now >= turn && now-r.heard < listenFirst
}

// unheard is how long it has been since anything came from NATS.
func (r *roster) unheard() time.Duration {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.now() - r.heard
}

func (r *roster) list() []Member {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	members := []Member{r.self}
	for _, p := range r.peers {
		members = append(members, p.Member)
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
	return members
}
