package gateway

import (
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/identity"
	"github.com/duovar/duovar/internal/link"
)

// credentials is what a hello shows before the lock is taken, since checking a signature is slow.
type credentials struct {
	account *identity.Account
	profile wire.Raw
	err     *wire.Error
}

func (g *Gateway) readCredentials(game string, hello *wire.Request) *credentials {
	c := &credentials{}
	if identity.IsAccountToken(hello.Token) {
		c.account, c.err = identity.ReadAccount(hello.Token, game, g.config.Settings.Games[game].Accounts, g.config.Now())
	}
	if c.err == nil {
		c.profile, c.err = identity.Profile(hello.Profile, c.account)
	}
	return c
}

// identify settles who the session is: an account, a returning guest or a new one. It returns the token to use from now on.
func (s *Session) identify(token string, c *credentials) (string, *wire.Error) {
	g := s.g
	switch a := c.account; {
	case c.err != nil:
		return "", c.err
	case a != nil:
		s.who.Player, s.who.Rating = a.Player, a.Rating
		s.who.Proof = &link.Proof{Digest: a.Digest, Expires: a.Expires.Unix(), Lapse: a.Lapse}
		return token, nil
	case g.config.Settings.Games[s.who.Game].NoGuests && !s.who.Trusted:
		return "", wire.Errorf(wire.CodeForbidden, "this game takes no guests: sign in, and send hello with the token from its back end")
	case token == "":
		s.who.Player = identity.NewGuest(g.random)
		return g.keys.GuestToken(s.who.Player), nil
	}
	switch player, genuine := g.keys.Guest(token); {
	case genuine:
		s.who.Player = player
	case !g.ready():
		// The keys may have rotated unheard, and a client throws a bad token away with all its saves.
		return "", wire.Errorf(wire.CodeUnavailable, "this node cannot check that token just now: reconnect")
	default:
		return "", wire.Errorf(wire.CodeBadToken, "this server did not give out that token: connect without one to be a new guest")
	}
	return g.keys.GuestToken(s.who.Player), nil
}

// closeCode says whether, and how, one whose hello was refused should try again.
func closeCode(why *wire.Error) int {
	switch why.Code {
	case wire.CodeBadToken:
		return wire.CloseBadToken
	case wire.CodeUnavailable:
		return wire.CloseRestart
	}
	return wire.CloseForbidden
}

// Operator returns the scope of an operator's token, or "" if it is not good.
func (g *Gateway) Operator(token string) (scope string) {
	g.mu.Lock()
	keys, revocations := g.keys, g.revocations
	g.mu.Unlock()
	return keys.Operator(token, revocations, g.config.Now())
}
