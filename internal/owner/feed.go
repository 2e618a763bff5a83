package owner

import (
	"slices"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/link"
)

// positionRepeats is how many times, a second apart, a game's position is published after its last change.
const positionRepeats = 3

// feeds number each game's changes, so that a NATS subscriber can tell when it has missed one.
type feeds struct {
	byGame map[string]*feed
	lively []*feed
	toldAt time.Duration
}

type feed struct {
	game            string
	public, private uint64
	repeats         int
}

// position is a place in one of a game's two feeds.
type position struct {
	Epoch uint64 `json:"epoch"`
	Pos   uint64 `json:"pos"`
}

type publishedVar struct {
	wire.Var
	position
}

// startFeeds tells the subscribers of every game that the last owner may not have announced all that it saved.
func (o *Owner) startFeeds() {
	o.feeds.byGame = map[string]*feed{}
	for _, game := range o.store.Games() {
		if game != noGame {
			o.feeds.stir(game)
		}
	}
}

func (f *feeds) stir(game string) *feed {
	found := f.byGame[game]
	if found == nil {
		found = &feed{game: game}
		f.byGame[game] = found
	}
	if found.repeats == 0 {
		f.lively = append(f.lively, found)
	}
	found.repeats = positionRepeats
	return found
}

func (o *Owner) tellPositions() {
	if o.now-o.feeds.toldAt < time.Second {
		return
	}
	o.feeds.toldAt = o.now
	o.announceChanges()
	o.feeds.lively = slices.DeleteFunc(o.feeds.lively, func(f *feed) bool {
		o.send(wire.Subject(wire.PublicRoot, f.game, "position"), wire.Marshal(position{o.Epoch, f.public}))
		o.send(wire.Subject(wire.PrivateRoot, f.game, "position"), wire.Marshal(position{o.Epoch, f.private}))
		if f.repeats--; f.repeats > 0 {
			return false
		}
		for range o.store.Scan(f.game, "", "") {
			return true
		}
		delete(o.feeds.byGame, f.game)
		return true
	})
}

// announceChanges passes the store's latest changes to subscribers and watching gateways.
func (o *Owner) announceChanges() {
	for _, v := range o.store.Changes()[o.announced:] {
		o.announced++
		o.size += v.Size()
		if !(cloudvar.Viewer{Admin: true}).Reads(v.Name) {
			continue
		}
		f := o.feeds.stir(v.Game)
		root, count := wire.PrivateRoot, &f.private
		if (cloudvar.Viewer{}).Reads(v.Name) {
			root, count = wire.PublicRoot, &f.public
		}
		*count++
		if subject := wire.VarSubject(root, v.Game, v.Name); o.Audience.MayHear(subject) {
			o.send(subject, wire.Encode(&publishedVar{*changeEvent(v), position{o.Epoch, *count}}))
		}
		for _, g := range o.gateways {
			if g.watched[v.Game] > 0 {
				o.note(g, link.Note{Kind: link.Change, Game: v.Game, Vars: []link.Var{{Name: v.Name, Frame: wire.Encode(changeEvent(v))}}})
			}
		}
	}
}

func changeEvent(v cloudvar.Var) *wire.Var {
	if v.Deleted() {
		return &wire.Var{Name: v.Name, Rev: v.Rev, Deleted: true}
	}
	return &wire.Var{Name: v.Name, Rev: v.Rev, Value: wire.Raw(v.Value)}
}

// page reads some of a watch's current values. Changes follow in the same mail, so none falls in between.
func (o *Owner) page(s *session, in *link.Intent) (page []link.Var, more bool) {
	o.rules.Publish()
	o.announceChanges()
	if !s.watching {
		s.watching = true
		s.gateway.watched[s.game]++
	}
	found, more := o.vars.Page(s.game, s.viewer(), in.Prefix, in.After, wire.MaxPage)
	for i := range found {
		page = append(page, link.Var{Name: found[i].Name, Frame: wire.Encode(&found[i])})
	}
	return page, more
}
