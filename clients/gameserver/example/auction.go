package main

import (
	"context"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/duovar/duovar/clients/gameserver"
)

// auction is the state of one room.
type auction struct{ bids chan bid }

type bid struct {
	seat   int
	amount uint32
	conn   *websocket.Conn
}

// result has the bids by seat, null for a player who made none, and the seat of the first highest.
type result struct {
	Bids   []*uint32 `json:"bids"`
	Winner int       `json:"winner"`
}

func open(room *gameserver.Room) error {
	a := &auction{bids: make(chan bid)}
	room.State = a
	go a.run(room)
	return nil
}

func (a *auction) run(room *gameserver.Room) {
	defer room.Finish()
	outcome := result{Bids: make([]*uint32, len(room.Players)), Winner: -1}
	conns := map[int]*websocket.Conn{}
	deadline := time.After(*bidTime)
	for bidding := true; bidding && len(conns) < len(room.Players); {
		select {
		case b := <-a.bids:
			conns[b.seat] = b.conn // a player who comes back hears the result, but the first bid stands
			outcome.take(b)
		case <-deadline:
			bidding = false
		case <-room.Context().Done():
			return
		}
	}
	ctx, cancel := context.WithTimeout(room.Context(), time.Second)
	defer cancel()
	for _, conn := range conns {
		_ = wsjson.Write(ctx, conn, outcome) // a player who has gone misses it
	}
}

func (r *result) take(b bid) {
	if r.Bids[b.seat] != nil {
		return
	}
	r.Bids[b.seat] = &b.amount
	if r.Winner < 0 || b.amount > *r.Bids[r.Winner] {
		r.Winner = b.seat
	}
}
