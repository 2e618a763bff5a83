package vars

import (
	"cmp"
	"math/big"
	"regexp"

	"github.com/duovar/duovar/clients/wire"
)

// maxDigits bounds the text of a number that is calculated with. With the pattern's short exponent, it bounds the work.
const maxDigits = 400

var numberPattern = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][+-]?\d{1,3})?$`)

// parseNumber reads a JSON number exactly, never through a float.
func parseNumber(text string) (*big.Rat, bool) {
	if len(text) > maxDigits || !numberPattern.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// calculate returns what an add or max makes of the current value, which is empty if there is none.
func calculate(op *wire.Request, current string) (string, *wire.Error) {
	field, given := "by", string(op.By)
	if op.Op == wire.OpMax {
		field, given = "value", string(op.Value)
	}
	operand, ok := parseNumber(given)
	if !ok {
		return "", wire.Errorf(wire.CodeBadRequest, "%s needs a number of at most %d digits in %s", op.Op, maxDigits, field)
	}
	number, ok := parseNumber(cmp.Or(current, "0"))
	switch {
	case !ok:
		return "", wire.Errorf(wire.CodeNotNumber, "%q holds %.40s, which is not a number: set it to one first", op.Name, current)
	case op.Op == wire.OpMax && current != "" && number.Cmp(operand) >= 0:
		return current, nil
	case op.Op == wire.OpMax:
		return given, nil
	}
	places, _ := number.Add(number, operand).FloatPrec()
	sum := number.FloatString(places)
	if len(sum) > maxDigits {
		return "", wire.Errorf(wire.CodeTooLarge, "the sum would have more than %d digits", maxDigits)
	}
	return sum, nil
}
