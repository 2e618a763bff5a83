package script

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/pairing"
)

// queueUse is a line that names a queue. The server makes up any that is asked for, so a misspelt one would pass.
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
