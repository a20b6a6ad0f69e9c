package trace

import (
	"fmt"
	"strings"
)

// An Answer is the verdict that is expected of a trace, as `axe test` reads it.
type Answer struct {
	Verdict Verdict
	Name    string // of the trace; it may be empty
}

// ParseAnswers reads one answer from each line that is not blank: OK or NO, and
// then any name. Only the first letter counts, as in Axe.
func ParseAnswers(text string) (answers []Answer, err error) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		word, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case word == "":
		case word[0]|lower == 'o':
			answers = append(answers, Answer{Allowed, name})
		case word[0]|lower == 'n':
			answers = append(answers, Answer{Forbidden, name})
		default:
			return nil, &Error{number, fmt.Errorf("expected OK or NO at %.24q", word)}
		}
	}
	return answers, nil
}
