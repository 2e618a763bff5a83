package wire

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// CheckGame refuses what cannot be a game's name.
func CheckGame(game string) *Error { return checkText("a game's name", game, MaxGame) }

// CheckName refuses what cannot be a variable's name.
func CheckName(name string) *Error { return checkText("a variable's name", name, MaxName) }

// CheckQueue refuses what cannot be a queue's name. A dot would blur the names of its variables.
func CheckQueue(queue string) *Error {
	if strings.Contains(queue, ".") {
		return Errorf(CodeBadName, "a queue's name cannot contain a dot")
	}
	return checkText("a queue's name", queue, MaxLabel)
}

func checkText(what, text string, limit int) *Error {
	switch {
	case text == "" || len(text) > limit:
		return Errorf(CodeBadName, "%s must have 1 to %d bytes, not %d", what, limit, len(text))
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return Errorf(CodeBadName, "%s must be UTF-8 text without control characters", what)
	}
	return nil
}
