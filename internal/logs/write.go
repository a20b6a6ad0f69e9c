package logs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// A Style says how the numbers of a log are written.
type Style struct {
	Hex bool
	// Wide reads hexadecimal numbers as 64 bits. Without it, 0xffffffff is -1.
	Wide bool
}

// Styled returns r with its numbers as a style reads them.
func (r *Result) Styled(style Style) *Result {
	if r.hex && !style.Wide {
		return r.signed()
	}
	return r
}

// Append adds the result in the format of a merged log, with a blank line
// after it.
func (r *Result) Append(out []byte, style Style) []byte {
	r = r.Styled(style)
	if out = append(append(out, "Test "...), r.Name...); r.Kind != NoKind {
		out = append(append(out, ' '), r.Kind.String()...)
	}
	if r.Counted {
		out = fmt.Appendf(out, "\nHistogram (%d states)\n", len(r.States))
	} else {
		out = fmt.Appendf(out, "\nStates %d\n", len(r.States))
	}
	for _, s := range r.States {
		if start := len(out); r.Counted {
			const width = 8
			out = padTo(strconv.AppendUint(out, s.Count, 10), start+width)
			out = append(out, ":> "[:2+min(len(r.Locations), 1)]...)
		}
		out = append(r.AppendState(out, s, style.Hex), '\n')
	}

	if out = append(append(out, r.answerText()...), '\n'); r.Kind != NoKind {
		out = fmt.Appendf(out, "Witnesses\nPositive: %d Negative: %d\n", r.Positive, r.Negative)
	}
	if r.Condition != "" {
		ending := [...]string{Ok: " is validated", No: " is not validated", Undefined: ""}[r.Answer]
		out = append(append(append(append(out, "Condition "...), respell(r.Condition, style.Hex)...), ending...), '\n')
	}
	if r.Hash != "" {
		out = append(append(append(out, "Hash="...), r.Hash...), '\n')
	}
	if r.Topologies != nil {
		mostHits := func(a, b string) int { return cmp.Or(cmp.Compare(r.Topologies[b], r.Topologies[a]), cmp.Compare(a, b)) }
		for _, placement := range slices.SortedFunc(maps.Keys(r.Topologies), mostHits) {
			if hits := r.Topologies[placement]; hits > 0 {
				out = fmt.Appendf(out, "Topology %-6d:> %s\n", hits, placement)
			}
		}
	}
	if r.Timed {
		out = fmt.Appendf(out, "Time %s %.2f\n", r.Name, r.Seconds)
	}
	return append(out, '\n')
}

func (r *Result) answerText() string {
	if r.Partial {
		return "Loop " + r.Answer.String()
	}
	return r.Answer.String()
}

func padTo(out []byte, length int) []byte {
	for len(out) < length {
		out = append(out, ' ')
	}
	return out
}
