// Package vars applies players' and back ends' requests to the store, within their rights and quotas.
package vars

import (
	"cmp"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/settings"
)

const (
	// pageBytes is the size at which a page is closed, and the most that a transaction may read.
	pageBytes   = 128 << 10
	defaultPage = 100
)

// Config is what the service takes from outside.
type Config struct {
	Store    *cloudvar.Store
	Settings *settings.Settings
	Now      func() time.Time
	// Playing reports whether a match is running. Only then can its variables be written.
	Playing func(game, match string) bool
}

// Service guards a store.
type Service struct {
	Config
	usage map[account]usage
	// The invented queues, oldest first: of each game, and of all games that are not listed.
	queues      map[string][]queueName
	strayQueues []queueName
}

// New returns the service for a store, whose changes it observes from then on.
func New(config Config) *Service {
	s := &Service{Config: config, usage: map[account]usage{}, queues: map[string][]queueName{}}
	for v := range s.Store.All() {
		s.count(cloudvar.Var{}, v)
	}
	s.Store.Observe = s.count
	return s
}

// Handles reports whether op is one for Do.
func Handles(op string) bool { return op == wire.OpTxn || op == wire.OpList || single(op) }

func single(op string) bool {
	return op == wire.OpGet || op == wire.OpSet || op == wire.OpDelete || op == wire.OpAdd || op == wire.OpMax
}

// Do carries out a request, whole or not at all.
func (s *Service) Do(game string, viewer cloudvar.Viewer, r *wire.Request) (wire.OK, *wire.Error) {
	if r.Op == wire.OpList {
		return s.list(game, viewer, r), nil
	}
	t := txn{Service: s, game: game, viewer: viewer, now: s.Now().UnixMilli()}
	if r.Op == wire.OpTxn {
		results, err := t.run(r.Ops)
		return wire.OK{Results: results}, err
	}
	results, err := t.run([]wire.Request{*r})
	switch {
	case err != nil:
		return wire.OK{}, err
	case r.Op == wire.OpGet && results[0].Rev == 0:
		return wire.OK{}, wire.Errorf(wire.CodeNotFound, "there is no variable %q", r.Name)
	}
	return results[0], nil
}

func (s *Service) list(game string, viewer cloudvar.Viewer, r *wire.Request) wire.OK {
	page, more := s.Page(game, viewer, r.Prefix, r.After, PageLimit(r))
	ok := wire.OK{Vars: page}
	if more {
		ok.Next = page[len(page)-1].Name
	}
	return ok
}

// PageLimit is the number of items that a request for a page gets at most.
func PageLimit(r *wire.Request) int { return int(min(cmp.Or(r.Limit, defaultPage), wire.MaxPage)) }

// Page returns up to limit of the variables that viewer reads under a prefix, starting past the name after.
func (s *Service) Page(game string, viewer cloudvar.Viewer, prefix, after string, limit int) (page []wire.Var, more bool) {
	page = []wire.Var{}
	size, now := 0, s.Now().UnixMilli()
	s.Store.Visible(viewer, game, prefix, after+"\x00", func(v cloudvar.Var) bool {
		if more = len(page) == limit || size >= pageBytes; !more && !v.Expired(now) {
			page = append(page, wire.Var{Name: v.Name, Value: wire.Raw(v.Value), Rev: v.Rev, Created: v.Created})
			size += len(v.Name) + len(v.Value)
		}
		return !more
	})
	return page, more
}

// mayWrite refuses a write that is not the viewer's to make.
func (s *Service) mayWrite(game string, viewer cloudvar.Viewer, name string) *wire.Error {
	scope, owner := cloudvar.ScopeOf(name)
	pattern := strings.Replace(name, "."+owner+".", ".*.", 1)
	switch {
	case !viewer.Writes(name):
		return wire.Errorf(wire.CodeForbidden,
			"you cannot write %q: use shared.NAME, player.YOU.data.NAME or match.YOURS.data.NAME", name)
	case name == cloudvar.SharedPrefix || name == cloudvar.PlayerPrefix(owner) || name == cloudvar.MatchPrefix(owner):
		return wire.Errorf(wire.CodeBadName, "%q needs a name after the last dot", name)
	case scope == cloudvar.Match && !s.Playing(game, owner):
		return wire.Errorf(wire.CodeForbidden, "that match is not running, so its variables cannot be written")
	case viewer.Admin:
		return nil
	}
	for _, prefix := range s.Settings.Games[game].Protected {
		if strings.HasPrefix(name, prefix) || owner != "" && strings.HasPrefix(pattern, prefix) {
			return wire.Errorf(wire.CodeForbidden, "only this game's back end writes variables under %q", prefix)
		}
	}
	return nil
}
