package gameserver

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
)

// Why a room ended, as context.Cause gives it for [Room.Context].
var (
	ErrFinished = errors.New("the room was finished")
	ErrReleased = errors.New("duovar no longer has this match here")
)

// Room is one match on this server.
type Room struct {
	Match, Queue, Value string
	// Players and Profiles are by seat.
	Players  []string
	Profiles []json.RawMessage
	// Seed is the random number that the players were given too.
	Seed uint32
	// Address is the server's, unless [Config.Open] sets another for this room.
	Address string
	// State is for [Config.Open] to set, and for whoever gets the room from [Server.Admit] to use.
	State any

	ctx context.Context
	end context.CancelCauseFunc
	// opened is guarded by the server's lock.
	opened bool
}

// Context ends when the room does, for whatever reason. Free the room's resources then.
func (r *Room) Context() context.Context { return r.ctx }

// Finish ends the match, which frees its players to queue again. Until then duovar sends them here,
// so finish a room that nobody comes to, too. The report is repeated until duovar has it.
func (r *Room) Finish() { r.end(ErrFinished) }

// obey carries out what duovar asks of this server.
func (s *Server) obey(message *nats.Msg) {
	var order wire.MatchEvent
	if err := wire.Unmarshal(message.Data, &order); err != nil {
		s.config.Logger.Warn("ignoring a message that is not duovar's", "error", err)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch room := s.rooms[order.Match]; {
	case room != nil && order.Ev == wire.MatchRelease:
		room.end(ErrReleased)
	// duovar asks again, by which time a room that is only waiting to be reported has gone.
	case room == nil && order.Ev == wire.MatchAllocate && !s.draining && len(s.rooms) < s.config.Capacity:
		room = s.newRoom(&order)
		s.rooms[room.Match] = room
		s.hosting.Go(func() { s.host(room) })
	}
}

func (s *Server) newRoom(order *wire.MatchEvent) *Room {
	room := &Room{Match: order.Match, Queue: order.Queue, Value: order.Value, Players: order.Players, Address: s.config.Address}
	for _, profile := range order.Profiles {
		room.Profiles = append(room.Profiles, json.RawMessage(profile))
	}
	if order.Seed != nil {
		room.Seed = *order.Seed
	}
	room.ctx, room.end = context.WithCancelCause(s.life)
	return room
}

// host sees a room through its life. Every end is reported, even one that duovar asked for,
// so that no crossing of messages can leave it with a match that has no room.
func (s *Server) host(room *Room) {
	if err := s.open(room); err != nil {
		room.end(err)
	}
	<-room.ctx.Done()
	_ = s.report(s.life, wire.ServerRequest{Op: wire.OpFinish, Match: room.Match}) // or else the lease lapses
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.rooms, room.Match)
}

func (s *Server) open(room *Room) error {
	if err := s.config.Open(room); err != nil {
		s.config.Logger.Warn("declining a match", "match", room.Match, "error", err)
		return err
	}
	s.mu.Lock()
	room.opened = true
	s.mu.Unlock()
	err := s.report(room.ctx, wire.ServerRequest{Op: wire.OpAccept, Match: room.Match, Registration: wire.Registration{Address: room.Address}})
	if errors.Is(err, &wire.Error{Code: wire.CodeNotFound}) {
		return ErrReleased
	}
	return err
}

func (s *Server) report(ctx context.Context, request wire.ServerRequest) error {
	return persist(ctx, func() error {
		_, err := s.ask(ctx, request)
		return err
	})
}
