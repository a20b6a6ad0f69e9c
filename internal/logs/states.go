package logs

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// A Line is a line of a histogram.
type Line struct {
	State string
	Count uint64
	Hit   bool
}

// Histogram returns the result that some lines make.
func Histogram(lines ...Line) (*Result, error) {
	var p stateParser
	r := &Result{Counted: true}
	for _, line := range lines {
		if err := p.add(r, []byte(line.State), line.Count, line.Hit); err != nil {
			return nil, err
		}
	}
	r.States = p.states()
	return r, nil
}

// A stateParser gathers the states of one result after another.
type stateParser struct {
	names   []string // the locations as the first state writes them
	order   []int    // for each sorted location, its place in names
	sorted  bool     // order changes nothing
	line    []byte   // the values of the state in hand
	starts  []int    // where each begins in line
	text    []byte   // the values of the states so far
	ends    []int    // where each state ends in text
	tallies []State  // their counts and marks
}

func (p *stateParser) reset() {
	p.names, p.text, p.ends, p.tallies = p.names[:0], p.text[:0], p.ends[:0], p.tallies[:0]
}

// add reads one state of r, such as `0:X0=1; [x]=2;`.
func (p *stateParser) add(r *Result, line []byte, count uint64, hit bool) error {
	if len(p.ends) == 0 || !p.readUsual(line) {
		if err := p.read(r, line); err != nil {
			return err
		}
	}
	if p.sorted {
		p.text = append(p.text, p.line...)
	} else {
		for _, i := range p.order {
			p.text = append(p.text, p.line[p.starts[i]:p.starts[i+1]]...)
		}
	}
	p.ends, p.tallies = append(p.ends, len(p.text)), append(p.tallies, State{Count: count, Hit: hit})
	return nil
}

// readUsual reads a state that is spelled like the one before it and holds
// only small decimal numbers, as nearly all do.
func (p *stateParser) readUsual(line []byte) bool {
	p.line, p.starts = p.line[:0], p.starts[:0]
	at := 0
	for _, name := range p.names {
		if at < len(line) && line[at] == ' ' {
			at++
		}
		equals := at + len(name)
		if equals >= len(line) || line[equals] != '=' || string(line[at:equals]) != name {
			return false
		}
		p.starts = append(p.starts, len(p.line))
		for at = equals + 1; at < len(line) && isDigit(line[at]); at++ {
			p.line = append(p.line, line[at])
		}
		digits := at - equals - 1
		if at == len(line) || line[at] != ';' || digits == 0 || digits > 18 || digits > 1 && line[equals+1] == '0' {
			return false
		}
		p.line, at = append(p.line, endOfValue...), at+1
	}
	p.starts = append(p.starts, len(p.line))
	return at == len(line)
}

func (p *stateParser) read(r *Result, line []byte) error {
	p.line, p.starts, p.names = p.line[:0], p.starts[:0], p.names[:0]
	for line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#'; line = bytes.TrimSpace(line) {
		item, rest, ended := bytes.Cut(line, []byte(";"))
		name, value, bound := bytes.Cut(item, []byte("="))
		if !bound && bytes.Contains(bytes.ToLower(item), []byte("fault(")) {
			return &isa.UnsupportedError{Feature: isa.Faults, What: fmt.Sprintf("%.64s", item)}
		}
		p.starts, name = append(p.starts, len(p.line)), bytes.TrimSpace(name)
		var isValue bool
		if p.line, isValue = r.appendValue(p.line, bytes.TrimSpace(value)); !ended || !isValue || !isName(bytes.Trim(name, "[]")) {
			return fmt.Errorf("expected a state such as `0:X0=1; [x]=2;` but found %.40q", line)
		}
		p.line, p.names, line = append(p.line, endOfValue...), append(p.names, string(name)), rest
	}
	p.starts = append(p.starts, len(p.line))

	locations := make([]string, len(p.names))
	for i, name := range p.names {
		if locations[i] = name; name[0] == '[' && name[len(name)-1] == ']' {
			locations[i] = name[1 : len(name)-1]
		}
	}
	p.sorted = slices.IsSorted(locations)
	p.order = sortLocations(locations, p.order[:0])
	switch {
	case len(p.ends) > 0 && !slices.Equal(locations, r.Locations):
		return errors.New("the state has other locations than the one before it")
	case len(slices.Compact(locations)) < len(p.names):
		return errors.New("the state has one location twice")
	}
	r.Locations = locations
	return nil
}

// sortLocations sorts names, and appends to order the former place of each.
func sortLocations(names []string, order []int) []int {
	for i := range names {
		order = append(order, i)
	}
	slices.SortFunc(order, func(i, j int) int { return strings.Compare(names[i], names[j]) })
	slices.Sort(names)
	return order
}

// states returns the states that have been read, sorted.
func (p *stateParser) states() []State {
	states, text, start := slices.Clone(p.tallies), string(p.text), 0
	for i, end := range p.ends {
		states[i].values, start = text[start:end], end
	}
	return sortStates(states)
}
