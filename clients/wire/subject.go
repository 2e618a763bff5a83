package wire

import (
	"net/url"
	"strings"
)

// The first token of duovar's NATS subjects. Only admins may use those under PrivateRoot.
const (
	PublicRoot  = "duovar"
	PrivateRoot = "duovar-admin"
)

// The headers with which a pair of NATS subjects stands in for a WebSocket.
const (
	BinaryHeader = "Duovar-Binary"
	CloseHeader  = "Duovar-Close"
	SeqHeader    = "Duovar-Seq"
)

// Subject returns root.GAME.rest, where rest is already a valid subject.
func Subject(root, game, rest string) string { return root + "." + EscapeToken(game) + "." + rest }

// VarSubject returns the subject on which a variable's changes are published.
func VarSubject(root, game, name string) string {
	subject := append(make([]byte, 0, 128), root...)
	subject = append(appendToken(append(subject, '.'), game), ".var"...)
	for token := range strings.SplitSeq(name, ".") {
		subject = appendToken(append(subject, '.'), token)
	}
	return string(subject)
}

// EscapeToken makes any text one subject token: bytes that NATS reserves become %XX, and no text becomes %.
func EscapeToken(text string) string { return string(appendToken(nil, text)) }

// UnescapeToken is the reverse of EscapeToken.
func UnescapeToken(token string) (string, error) {
	if token == "%" {
		return "", nil
	}
	return url.PathUnescape(token)
}

func appendToken(dst []byte, text string) []byte {
	const hex = "0123456789ABCDEF"
	if text == "" {
		return append(dst, '%')
	}
	for i := range len(text) {
		if c := text[i]; c <= ' ' || c == 0x7f || c == '.' || c == '*' || c == '>' || c == '%' {
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
