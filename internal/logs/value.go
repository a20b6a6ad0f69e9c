package logs

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
)

// parseNumber reads a decimal or hexadecimal number as 64 bits.
func parseNumber(text string) (int64, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	base := 10
	if rest, hex := strings.CutPrefix(digits, "0x"); hex {
		digits, base = rest, 16
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if negative {
		return -int64(n), err == nil && n <= 1<<63
	}
	return int64(n), err == nil
}

// appendValue adds the usual spelling of a value, and reports whether text
// is one: a number, a name, something quoted or bracketed, or an array.
func (r *Result) appendValue(out, text []byte) ([]byte, bool) {
	if len(text) == 0 {
		return out, false
	}
	switch first := text[0]; {
	case first == '-' || isDigit(first):
		n, ok := parseNumber(string(text))
		if bytes.IndexByte(text, 'x') >= 0 {
			r.hex = true
		} else if first != '-' {
			return strconv.AppendUint(out, uint64(n), 10), ok
		}
		return strconv.AppendInt(out, n, 10), ok
	case first == '{' && text[len(text)-1] == '}':
		if bytes.LastIndexByte(text, '{') > 0 { // arrays do not nest
			return out, false
		}
		separator := byte('{')
		for cell := range bytes.SplitSeq(text[1:len(text)-1], []byte(",")) {
			var ok bool
			if out, ok = r.appendValue(append(out, separator), bytes.TrimSpace(cell)); !ok {
				return out, false
			}
			separator = ','
		}
		return append(out, '}'), true
	case bytes.ContainsAny(text, `"(`):
		return append(out, text...), !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' })
	}
	return append(out, text...), isName(text)
}

func isDigit(c byte) bool { return c-'0' < 10 }

// isName reports whether text could name a location, or an offset from one.
func isName(text []byte) bool {
	return len(text) > 0 && !slices.ContainsFunc(text, func(c byte) bool {
		return !isDigit(c) && c|0x20-'a' >= 26 && strings.IndexByte("_.$%:+-[]()", c) < 0
	})
}

// mapNumbers returns a value with each of its numbers respelled.
func mapNumbers(value string, spell func(n int64) string) string {
	if cells, array := strings.CutPrefix(value, "{"); array {
		texts := strings.Split(strings.TrimSuffix(cells, "}"), ",")
		for i, cell := range texts {
			texts[i] = mapNumbers(cell, spell)
		}
		return "{" + strings.Join(texts, ",") + "}"
	}
	if n, ok := parseNumber(value); ok {
		return spell(n)
	}
	return value
}

// Values returns the values of a state, in the order of its result's locations.
func (s State) Values() []string {
	values := strings.Split(s.values, endOfValue)
	return values[:len(values)-1]
}

// rewritten returns a copy of r in which each state has been edited.
func (r *Result) rewritten(edit func(values []string) []string) *Result {
	out := *r
	out.States = make([]State, len(r.States))
	for i, s := range r.States {
		out.States[i] = State{strings.Join(append(edit(s.Values()), ""), endOfValue), s.Count, s.Hit}
	}
	out.States = sortStates(out.States)
	return &out
}

// signed returns r with the numbers that fill 32 or 64 bits read as negative.
// A hexadecimal log does not say whether they are.
func (r *Result) signed() *Result {
	return r.rewritten(func(values []string) []string {
		for i, value := range values {
			values[i] = mapNumbers(value, func(n int64) string {
				if n > math.MaxInt32 && n <= math.MaxUint32 {
					n = int64(int32(n))
				}
				return strconv.FormatInt(n, 10)
			})
		}
		return values
	})
}

func hexadecimal(n int64) string {
	if n < 0 && n >= math.MinInt32 {
		n = int64(uint32(n))
	}
	return "0x" + strconv.FormatUint(uint64(n), 16)
}

// AppendState adds the text of a state of r, as in `0:X0=1; [x]=2;`.
func (r *Result) AppendState(out []byte, s State, hex bool) []byte {
	rest := s.values
	for i, location := range r.Locations {
		var value string
		if value, rest, _ = strings.Cut(rest, endOfValue); hex {
			value = mapNumbers(value, hexadecimal)
		}
		if i > 0 {
			out = append(out, ' ')
		}
		if isDigit(location[0]) || location[len(location)-1] == ']' || value[0] == '{' {
			out = append(out, location...)
		} else {
			out = append(append(append(out, '['), location...), ']')
		}
		out = append(append(append(out, '='), value...), ';')
	}
	return out
}

// respell writes a condition with no brackets round the names of variables,
// and with its numbers in one base.
func respell(condition string, hex bool) string {
	if !hex && strings.IndexByte(condition, '[') < 0 && !strings.Contains(condition, "0x") {
		return condition
	}
	var out strings.Builder
	for condition != "" {
		end := strings.IndexAny(condition, " ()={},")
		if end < 0 {
			end = len(condition)
		}
		word := condition[:end]
		n, isNumber := parseNumber(word)
		switch {
		case isNumber && hex:
			word = hexadecimal(n)
		case isNumber && strings.Contains(word, "x"):
			word = strconv.FormatInt(n, 10)
		case strings.HasPrefix(word, "[") && strings.HasSuffix(word, "]"):
			word = word[1 : len(word)-1]
		}
		next := min(end+1, len(condition))
		out.WriteString(word)
		out.WriteString(condition[end:next])
		condition = condition[next:]
	}
	return out.String()
}
