package litmus

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// code reads the table of instructions.
func (p *parser) code() {
	p.take(";")
	p.header()
	rows := min(strings.Count(p.rest, ";"), 16) // about; to grow a thread step by step is slow
	for i := range p.test.Threads {
		p.test.Threads[i] = make(Thread, 0, rows)
	}
	for !p.atCondition() {
		line, cells := p.line, 0
		for more := true; more; cells++ {
			if cells == len(p.test.Threads) {
				p.failAt(line, fmt.Errorf("this row has more than %d cells; is its `;` missing?", cells))
			}
			p.cell(&p.test.Threads[cells])
			more = p.advance(1) == "|"
		}
		if cells < len(p.test.Threads) {
			p.failAt(line, fmt.Errorf("this row has %d cells, but the test has %d threads", cells, len(p.test.Threads)))
		}
	}
}

func (p *parser) header() {
	for more := true; more; more = p.take("|") {
		name := "P" + strconv.Itoa(len(p.test.Threads))
		if ahead := p.source; strings.HasSuffix(ahead.word(), ".F") {
			p.unsupported(isa.Faults, "the handler "+p.word())
		}
		if !p.keyword(name) {
			p.expected("the thread name " + name)
		}
		if p.at(":") {
			p.unsupported(isa.Faults, "the annotated thread "+name)
		}
		if p.test.Threads = append(p.test.Threads, nil); len(p.test.Threads) > MaxThreads {
			p.failf("the test has more than the limit of %d threads", MaxThreads)
		}
	}
	p.expect(";")
}

// atCondition reports whether the code has ended.
func (p *parser) atCondition() bool {
	if p.atEnd() || p.at("~") || p.at("(") || p.at("<<") {
		return true
	}
	ahead := p.source
	switch strings.ToLower(ahead.word()) {
	case "locations", "filter", "exists", "forall", "final":
		return !ahead.at(":")
	case "not":
		return ahead.keyword("exists")
	}
	return false
}

// cell reads labels and at most one instruction, up to the next | or ;.
func (p *parser) cell(thread *Thread) {
	for {
		p.skip()
		ahead := p.source
		label := ahead.word()
		if label == "" || !ahead.take(":") || strings.Contains(label, "-") {
			break
		}
		*thread = append(*thread, Step{Label: label, Line: p.line})
		p.source = ahead
	}
	line := p.line
	text := p.cellText()
	if strings.EqualFold(text, "lock") && p.take(";") {
		text += " " + p.cellText()
	}
	if text == "" {
		return
	}
	in, err := p.test.Arch.Set().Parse(text)
	switch first, _, runsOn := strings.Cut(text, "\n"); {
	case err != nil && runsOn:
		p.failAt(line, fmt.Errorf("expected `|` or `;` after %+.48q", strings.TrimSpace(first)))
	case err != nil:
		p.failAt(line, fmt.Errorf("%+.48q: %w", text, err))
	}
	*thread = append(*thread, Step{Instr: in, Line: line})
}

// cellText reads up to the next | or ; and leaves out comments.
func (p *parser) cellText() string {
	var before []byte // the text up to the last comment
	for line, from := p.line, p.rest; ; {
		p.until("|;(")
		text := from[:len(from)-len(p.rest)]
		switch {
		case p.rest == "":
			p.failAt(line, fmt.Errorf("this row does not end with `;`"))
		case strings.HasPrefix(p.rest, "(*"):
			p.skipComment()
			before, from = append(append(before, text...), ' '), p.rest
		case p.rest[0] == '(':
			p.advance(1)
		default:
			return strings.TrimSpace(string(before) + text)
		}
	}
}
