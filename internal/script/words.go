package script

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/duovar/duovar/clients/wire"
)

// split cuts a line at spaces and commas that are outside quotes and brackets, and drops its comment.
func split(line string) (words []string, text string, err error) {
	start, depth, quoted, escaped := 0, 0, false, false
	line += " "
scan:
	for i, c := range line {
		switch {
		case escaped:
			escaped = false
		case unicode.IsControl(c) && !unicode.IsSpace(c):
			return nil, "", fmt.Errorf("the line has the control character %U; save the file as plain UTF-8 text", c)
		case c == '"':
			quoted = !quoted
		case quoted:
			escaped = c == '\\'
		case c == '#' && i == start:
			line = line[:i]
			break scan
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case strings.ContainsRune("'‘’“”„", c):
			return nil, "", fmt.Errorf(`%c is not a quotation mark here; put text between plain " marks`, c)
		case depth == 0 && (c == ',' || unicode.IsSpace(c)):
			if i > start {
				words = append(words, line[start:i])
			}
			start = i + len(string(c))
		}
	}
	if quoted || depth != 0 {
		return nil, "", errors.New("a quotation mark or bracket has no partner")
	}
	return words, strings.TrimSpace(line), nil
}

var atom = regexp.MustCompile(`"(\\.|[^"\\])*"|[^\s\pZ\[\]{},:"]+|\pZ`)

// parseValue reads JSON in which a plain word needs no quotes.
func parseValue(word string) (value any, err error) {
	text := atom.ReplaceAllStringFunc(word, func(a string) string {
		switch {
		case strings.TrimSpace(a) == "":
			return " "
		case a[0] == '"' || wire.Raw(a).IsValid():
			return a
		}
		return wire.MarshalString(a)
	})
	if wire.Unmarshal([]byte(text), &value) != nil {
		return nil, fmt.Errorf(`%q is not a value; write one such as 3, true, e4, "two words", [1, 2] or {move: e4}`, word)
	}
	return value, nil
}

// field is a word such as seat=0 or ahead<3.
type field struct {
	name, relation string
	value          any
}

var fieldWord = regexp.MustCompile(`^(\w+)(=|!=|<=|>=|<|>)(.*)$`)

// parseFields reads words as fields. Words without a name take the names in positional, in order.
func parseFields(words, positional []string) (fields []field, err error) {
	given := map[string]bool{}
	for _, word := range words {
		var f field
		if parts := fieldWord.FindStringSubmatch(word); parts != nil {
			f.name, f.relation, word = parts[1], parts[2], parts[3]
		} else if len(positional) > 0 {
			f.name, f.relation, positional = positional[0], "=", positional[1:]
		} else {
			return nil, fmt.Errorf("%q is one word too many; a field is written name=value, without spaces", word)
		}
		if given[f.name+f.relation] {
			return nil, fmt.Errorf("%s is given twice", f.name)
		}
		given[f.name+f.relation] = true
		if f.value, err = parseValue(word); err != nil {
			return nil, err
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// parseObject reads fields that give values, as opposed to comparing them.
func parseObject(words, positional []string) (map[string]any, error) {
	fields, err := parseFields(words, positional)
	object := map[string]any{}
	for _, f := range fields {
		if f.relation != "=" {
			return nil, fmt.Errorf("%s compares, which only an expectation can; write %s=…", f.relation, f.name)
		}
		object[f.name] = f.value
	}
	return object, err
}

const longestWait = 24 * time.Hour

func parseDuration(word string) (time.Duration, error) {
	d, err := time.ParseDuration(word)
	if err != nil || d < 0 || d > longestWait {
		return 0, fmt.Errorf("%q is not a time up to 24h, written as one word such as 500ms, 2.5s or 10m", word)
	}
	return d, nil
}

// cutDuration takes a closing "KEYWORD TIME" off words. Without one, the time is a moment.
func cutDuration(words []string, keyword string) (rest []string, d time.Duration, err error) {
	if i := slices.Index(words, keyword); i >= 0 && i < len(words)-1 {
		d, err = parseDuration(strings.Join(words[i+1:], " "))
		return words[:i], d, err
	}
	return words, moment, nil
}
