package script

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/duovar/duovar/clients/wire"
)

var (
	label     = regexp.MustCompile(`^[MR][0-9]+$`)
	plainWord = regexp.MustCompile(`^[\pL\pN_.-]+$`)
)

// labels stand for the ids that the server makes up: a player's name, M1 for the first
// match that any player hears of, R1 for the first room code.
type labels struct {
	ids            map[string]string
	pairs          []string
	replacer       *strings.Replacer
	matches, rooms int
}

func (l *labels) learn(player string, event wire.Event) {
	switch e := event.(type) {
	case *wire.Welcome:
		l.add(e.Player, player)
	case *wire.Offer:
		l.count(e.Match, "M", &l.matches)
	case *wire.Matched:
		l.count(e.Match, "M", &l.matches)
	case *wire.Room:
		l.count(e.Code, "R", &l.rooms)
	}
}

func (l *labels) count(id, letter string, n *int) {
	if !slices.Contains(l.pairs, id) {
		*n++
		l.add(id, fmt.Sprint(letter, *n))
	}
}

func (l *labels) add(id, name string) {
	l.ids[name] = id
	if !slices.Contains(l.pairs, id) {
		l.pairs, l.replacer = append(l.pairs, id, name), nil
	}
}

// apply replaces each id in text by its label.
func (l *labels) apply(text string) string {
	if l.replacer == nil {
		l.replacer = strings.NewReplacer(l.pairs...)
	}
	return l.replacer.Replace(text)
}

// resolve returns the id behind a label. Other text stands for itself.
func (r *run) resolve(word string) (string, error) {
	id, known := r.labels.ids[word]
	switch {
	case known:
		return id, nil
	case r.players[word] != nil:
		return "", fmt.Errorf("%s has never connected, and so has no id", word)
	case label.MatchString(word):
		return "", fmt.Errorf("no player has heard of %s", word)
	}
	return word, nil
}

// resolveName resolves the label in a name such as match.M1.handshake.
func (r *run) resolveName(name string) (_ string, err error) {
	parts := strings.SplitN(name, ".", 3)
	if len(parts) > 1 && slices.Contains([]string{"player", "match", "room", "lobby"}, parts[0]) {
		parts[1], err = r.resolve(parts[1])
	}
	return strings.Join(parts, "."), err
}

func (r *run) resolveRequest(request *wire.Request) (err error) {
	for _, id := range []*string{&request.Match, &request.Code, &request.Player} {
		if *id, err = r.resolve(*id); err != nil {
			return err
		}
	}
	for _, name := range []*string{&request.Name, &request.Prefix} {
		if *name, err = r.resolveName(*name); err != nil {
			return err
		}
	}
	for i := range request.Ops {
		if err = r.resolveRequest(&request.Ops[i]); err != nil {
			return err
		}
	}
	return nil
}

// seated replaces players' names in a field by their seats in p's latest match. One who has none gets -1.
func (r *run) seated(p *player, name string, value any) any {
	if !slices.Contains(seatFields, name) {
		return value
	}
	return mapTexts(value, func(other string) any { return float64(slices.Index(p.table, r.labels.ids[other])) })
}
