package script

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/pairing"
)

// The server makes up any queue that is asked for, and any name can be absent, so a misspelt one would pass.

var variableName = regexp.MustCompile(`^(online|shared\..+|queue\.([^.]+)\.(next_ticket|length|last)|` +
	`player\.[^.]+\.(beat|data\..+)|match\.M\d+\.(handshake|data\..+)|lobby\.R\d+|room\.\d+)$`)

// checkPossible refuses a name that no variable can have.
func (s *Script) checkPossible(name string) error {
	parts := variableName.FindStringSubmatch(name)
	if parts == nil {
		return fmt.Errorf("no variable can be named %q; names are like online, shared.NAME, queue.Q.length, queue.Q.last, queue.Q.next_ticket, "+
			"player.ann.beat, player.ann.data.NAME, match.M1.handshake, match.M1.data.NAME and lobby.R1", name)
	}
	if queue := parts[2]; queue != "" {
		s.useQueue(queue)
	}
	return s.checkVariable(name)
}

// queueUse is a line that names a queue.
type queueUse struct {
	step  step
	queue string
}

// useQueue passes over a bad name, which the server refuses itself.
func (s *Script) useQueue(name string) {
	if wire.CheckQueue(name) == nil {
		s.queueUses = append(s.queueUses, queueUse{s.parsing, name})
	}
}

// checkQueues holds a script that declares queues to those that have settings.
func (r *run) checkQueues(known map[string]pairing.Settings) error {
	for _, use := range r.script.queueUses {
		if _, declared := known[use.queue]; !declared && len(r.script.queues) > 0 {
			r.step = use.step
			return fmt.Errorf(`the queue %s is not among those declared (%s); name one of them, or add the line "queue %[1]s"`,
				use.queue, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return nil
}
