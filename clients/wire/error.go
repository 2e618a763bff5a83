package wire

import (
	"fmt"
	"strings"
)

// Error is the event that refuses a request.
type Error struct {
	ID      Raw    `json:"id,omitzero"`
	Code    string `json:"code"`
	Message string `json:"message"`
	// RetryMS, if set, is how long to wait before asking again.
	RetryMS int64 `json:"retry_ms,omitzero"`
}

// Errorf makes an Error whose message should name the cause and the remedy.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: strings.ToValidUTF8(fmt.Sprintf(format, args...), "?")}
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Is makes errors with one code equal for errors.Is.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

// Why a request was refused.
const (
	CodeBadJSON     = "bad_json"
	CodeBadRequest  = "bad_request"
	CodeUnknownOp   = "unknown_op"
	CodeBadToken    = "bad_token"
	CodeBadName     = "bad_name"
	CodeBadSize     = "bad_size"
	CodeTooLarge    = "too_large"
	CodeTooDeep     = "too_deep"
	CodeTooMany     = "too_many"
	CodeRateLimited = "rate_limited"
	CodeBacklog     = "backlog"
	CodeQuota       = "quota"
	CodeForbidden   = "forbidden"
	CodeNotFound    = "not_found"
	CodeConflict    = "conflict"
	CodeNotNumber   = "not_a_number"
	CodeNotInMatch  = "not_in_match"
	CodeInMatch     = "in_match"
	CodeNotInRoom   = "not_in_room"
	CodeInRoom      = "in_room"
	CodeNotHost     = "not_host"
	CodeRoomFull    = "room_full"
	CodeStarted     = "already_started"
	CodeTooFew      = "too_few"
	CodeUnavailable = "unavailable"
)

// WebSocket close codes.
const (
	CloseLeave     = 1000 // from a client: leave at once
	CloseGoingAway = 1001 // from a browser: the page is reloading or closing
	CloseDropped   = 1006 // never sent: the socket ended without a close frame
	CloseTooLarge  = 1009
	CloseRestart   = 1012 // reconnect
	CloseBadToken  = 4401
	CloseForbidden = 4403
	CloseReplaced  = 4409
	CloseOverLimit = 4429 // reconnect after a wait
)
