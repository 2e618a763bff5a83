package gameserver

import (
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/golang-jwt/jwt/v5"
)

// Why a player is not admitted.
var (
	ErrBadToken = errors.New("the seat token is not valid; get a new one by reconnecting to duovar")
	ErrNoRoom   = errors.New("that match is over, or on another server")
)

// Seat is a player's place in a room.
type Seat struct {
	Room   *Room
	Player string
	Number int
}

type claims struct {
	jwt.RegisteredClaims
	Game  string `json:"game"`
	Match string `json:"match"`
	Seat  int    `json:"seat"`
}

// Admit checks a seat token, without asking duovar, and returns the seat that it is for.
func (s *Server) Admit(token string) (Seat, error) {
	var c claims
	_, err := jwt.ParseWithClaims(token, &c, s.publicKeys, jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}), jwt.WithExpirationRequired())
	if err != nil {
		return Seat{}, fmt.Errorf("%w: %w", ErrBadToken, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	room := s.rooms[c.Match]
	if c.Game != s.config.Game || room == nil || !room.opened || room.ctx.Err() != nil {
		return Seat{}, ErrNoRoom
	}
	return Seat{Room: room, Player: c.Subject, Number: c.Seat}, nil
}

func (s *Server) publicKeys(*jwt.Token) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var set jwt.VerificationKeySet
	for _, key := range s.keys {
		set.Keys = append(set.Keys, ed25519.PublicKey(key))
	}
	return set, nil
}
