package cycle

import (
	"cmp"
	"slices"
	"strings"
)

// Family names the cycle by the directions with which each thread begins and
// ends, as in WW+RR, or by the nickname of that pattern, as in MP.
func (c Cycle) Family() (string, error) {
	threads, err := c.stretches()
	if err != nil {
		return "", err
	}
	shapes := make([]shape, len(threads))
	for i, thread := range threads {
		shapes[i] = thread.shape
	}
	pattern := join(shapes, "+")
	if !slices.ContainsFunc(c, func(e Edge) bool { return e.Moves }) {
		return cmp.Or(coherenceNickname(pattern), nickname(pattern)), nil
	}
	return nickname(pattern), nil
}

// coherenceNickname returns the name that a pattern has on one location, if any.
func coherenceNickname(pattern string) string {
	switch pattern {
	case "WW", "W+WR", "W+RR":
		return "Co" + pattern[len(pattern)-2:]
	case "RW":
		return "CoRW1"
	case "W+RW":
		return "CoRW2"
	case "WR":
		return "CoWR0"
	}
	return ""
}

// nicknames pairs patterns with the names that the literature gives them.
var nicknames = [...][2]string{
	{"WW+RR", "MP"}, {"WW+WR", "R"}, {"WW+RW", "S"},
	{"WR+WR", "SB"}, {"WR+WR+WR", "3.SB"}, {"WR+WR+WR+WR", "4.SB"},
	{"RW+RW", "LB"}, {"RW+RW+RW", "3.LB"}, {"RW+RW+RW+RW", "4.LB"},
	{"WW+WW", "2+2W"}, {"WW+WW+WW", "3.2W"}, {"WW+WW+WW+WW", "4.2W"},
	{"W+RW+RR", "WRC"}, {"W+RR+WR", "RWC"}, {"W+RW+RW", "WWC"},
	{"W+RW+WR", "WRW+WR"}, {"W+RR+WW", "WRR+2W"}, {"W+RW+WW", "WRW+2W"},
	{"WW+RR+WR", "W+RWC"}, {"WW+RW+RR", "ISA2"},
	{"WW+RW+WR", "Z6.0"}, {"WW+WW+RW", "Z6.1"}, {"WW+RW+RW", "Z6.2"},
	{"WW+WW+RR", "Z6.3"}, {"WW+WR+WR", "Z6.4"}, {"WW+WW+WR", "Z6.5"},
	{"W+RR+W+RR", "IRIW"}, {"W+RR+W+RW", "IRRWIW"}, {"W+RW+W+RR", "IRRWIW"}, {"W+RW+W+RW", "IRWIW"},
}

func nickname(pattern string) string {
	for _, pair := range nicknames {
		if pair[0] == pattern {
			return pair[1]
		}
	}
	return pattern
}

// Name adds to a family a tag for each thread that has edges of its own, as
// in MP+dmb.sy+addr. Equal tags become one plural, and plain program order
// throughout needs none.
func (c Cycle) Name(family string) string {
	tags := c.tags()
	if len(tags) > 0 && !slices.ContainsFunc(tags, func(tag string) bool { return tag != tags[0] }) {
		switch {
		case tags[0] == "po" || tags[0] == "pos" && len(tags) == 1:
			tags = nil
		case len(tags) > 1:
			tags = []string{tags[0] + "s"}
		}
	}
	if lone := c.loneAccesses(); lone != "" {
		tags = append(tags, lone)
	}
	return strings.Join(append([]string{family}, tags...), "+")
}

func (c Cycle) tags() []string {
	var tags []string
	tag, depth := "", 0
	for i := range c {
		e := &c[i]
		if depth += e.detourStep(); e.endsThread() && depth <= 0 {
			if tag != "" {
				tags, tag = append(tags, tag), ""
			}
			continue
		}
		// Between two edges that leave a direction open, the name gives it.
		direction := ""
		if i+1 < len(c) && (e.isOrdering() || e.Kind == Dependent) && c[i+1].isOrdering() {
			direction = e.To.String()
		}
		tag += choose(tag == "", "", "-") + e.tag() + direction + strings.ToLower(e.annotations())
	}
	if tag != "" {
		tags = append(tags, tag)
	}
	return tags
}

func (e *Edge) isOrdering() bool { return e.Kind == ProgramOrder || e.Kind == Fenced }

func (e *Edge) tag() string {
	name, same := "", choose(e.Moves, "", "s")
	switch e.Kind {
	case ProgramOrder:
		return "po" + same
	case Atomic:
		return e.Update.tag
	case Fenced:
		name = e.Fence.Name + same
	case Dependent:
		name = e.Dependency.Name + same
	case Leave:
		name = "[" + e.Com.String()
	case Back:
		name = e.Com.String() + "]"
	case Insert:
		name = "[" + e.Fence.Name + "]"
	default:
		name = e.stem()
	}
	return strings.ToLower(name)
}

// loneAccesses names the annotations of the threads that make one access,
// unless all are plain.
func (c Cycle) loneAccesses() string {
	crosses := func(e *Edge) bool { return e.Kind == Communication && e.External }
	last := len(c) - 1
	for c[last].Kind == Insert {
		last--
	}
	names, annotated := "", false
	for i := range c {
		if e := &c[i]; e.Kind != Insert {
			if crosses(&c[last]) && crosses(e) {
				names += choose(e.Source.IsPlain(), "Na", e.Source.Name)
				annotated = annotated || !e.Source.IsPlain()
			}
			last = i
		}
	}
	return choose(annotated, names, "")
}
