package duovar

import (
	"errors"
	"fmt"

	"github.com/duovar/duovar/clients/wire"
)

// Error is a refusal, or the reason that something ended. Two with the same Code are equal for errors.Is.
type Error = wire.Error

// Why a match, or a stay in a room, ended.
var (
	ErrLeft            = wire.Errorf(wire.ReasonLeft, "the player left")
	ErrOpponentLeft    = wire.Errorf(wire.ReasonOpponentLeft, "the opponent left")
	ErrOpponentOffline = wire.Errorf(wire.ReasonOpponentOffline, "the opponent did not come back in time")
	ErrTimedOut        = wire.Errorf(wire.ReasonTimedOut, "the player was gone for too long")
	ErrRematch         = wire.Errorf(wire.ReasonRematch, "all agreed to play again")
	ErrFinished        = wire.Errorf(wire.ReasonFinished, "the game server ended the match")
	ErrServerLost      = wire.Errorf(wire.ReasonServerLost, "the game server stopped answering")
	ErrKicked          = wire.Errorf(wire.ReasonKicked, "the host removed the player")
	ErrTaken           = wire.Errorf(wire.ReasonTaken, "the player did not answer an offer, and lost the seat")
)

// Why a request was refused. The error that is returned has the server's own message.
var (
	ErrBadRequest  = wire.Errorf(wire.CodeBadRequest, "the request is malformed")
	ErrBadToken    = wire.Errorf(wire.CodeBadToken, "the token is not valid here")
	ErrBadName     = wire.Errorf(wire.CodeBadName, "the name is not allowed")
	ErrBadSize     = wire.Errorf(wire.CodeBadSize, "the table's size is out of range")
	ErrTooLarge    = wire.Errorf(wire.CodeTooLarge, "the data is too large")
	ErrTooDeep     = wire.Errorf(wire.CodeTooDeep, "the JSON nests too deeply")
	ErrTooMany     = wire.Errorf(wire.CodeTooMany, "there are too many")
	ErrRateLimited = wire.Errorf(wire.CodeRateLimited, "a limit was passed")
	ErrQuota       = wire.Errorf(wire.CodeQuota, "the quota is used up")
	ErrForbidden   = wire.Errorf(wire.CodeForbidden, "the player may not do that")
	ErrNotFound    = wire.Errorf(wire.CodeNotFound, "there is no such variable or room")
	ErrConflict    = wire.Errorf(wire.CodeConflict, "the variable has another revision")
	ErrNotNumber   = wire.Errorf(wire.CodeNotNumber, "the variable is not a number")
	ErrInMatch     = wire.Errorf(wire.CodeInMatch, "the player is in a match")
	ErrInRoom      = wire.Errorf(wire.CodeInRoom, "the player is in a room")
	ErrNotHost     = wire.Errorf(wire.CodeNotHost, "only the host may do that")
	ErrRoomFull    = wire.Errorf(wire.CodeRoomFull, "the room is full")
	ErrStarted     = wire.Errorf(wire.CodeStarted, "the room has begun")
	ErrTooFew      = wire.Errorf(wire.CodeTooFew, "the room has too few players")
	ErrUnavailable = wire.Errorf(wire.CodeUnavailable, "the server cannot do that now")
)

// The client's own errors.
var (
	ErrClosed         = errors.New("the client is closed")
	ErrUnreachable    = errors.New("no duovar server can be reached")
	ErrReplaced       = errors.New("a newer connection of this player took over")
	ErrDeclined       = errors.New("the offer was declined")
	ErrUnknownOutcome = errors.New("the server lost track of this request, which may or may not have been applied")
	ErrGap            = errors.New("messages were lost")
	ErrDesync         = errors.New("the players' states differ")

	errDisconnected = fmt.Errorf("%w, and its place is kept", ErrClosed)
)

func reasonError(reason string) error {
	for _, known := range []*Error{
		ErrLeft, ErrOpponentLeft, ErrOpponentOffline, ErrTimedOut, ErrRematch, ErrFinished, ErrServerLost, ErrKicked, ErrTaken,
	} {
		if known.Code == reason {
			return known
		}
	}
	return wire.Errorf(reason, "ended by the server")
}

// closeError is a close code from the server.
type closeError struct {
	code   int
	reason string
}

func (e *closeError) Error() string {
	return fmt.Sprintf("the server closed the connection with code %d %s", e.code, e.reason)
}

// fatal returns the error with which a client stops after losing a connection, or nil if it should reconnect.
func fatal(lost error) error {
	if closed, ok := errors.AsType[*closeError](lost); ok {
		switch closed.code {
		case wire.CloseReplaced:
			return ErrReplaced
		case wire.CloseBadToken:
			return wire.Errorf(wire.CodeBadToken, "the token was refused: %s", closed.reason)
		case wire.CloseForbidden:
			return wire.Errorf(wire.CodeForbidden, "the player or game is not allowed here: %s", closed.reason)
		}
	}
	if _, refused := errors.AsType[*Error](lost); refused {
		return lost
	}
	return nil
}
