package schedule

import "slices"

// maxRecords bounds the choices and list entries of one search to about 1 GB.
const maxRecords = 1 << 26

// A pair puts one section before another of the same lock.
type pair struct{ before, after int32 }

func (p pair) reversed() pair { return pair{p.after, p.before} }

// A choice is a pair that the search holds to: a guess, or what follows from
// earlier choices.
type choice struct {
	pair
	next   int32 // in the list of its later section
	level  int32 // the number of the last guess that it rests on, from 1
	reason span  // the choices that imply it
	// cycle has the choices along the cycle that led to it, in backward order.
	// If it is also the reason, then the reversed pair closes that cycle.
	cycle span
	basis basis
	seen  bool
}

// A basis is why a choice was made.
type basis uint8

const (
	guessed basis = iota
	forced        // the reversed pair would close a cycle
	learnt        // the reversed pair led to a conflict
)

// A span is a part of the learner's lists.
type span struct{ start, end int32 }

// A learner is the state of conflict-driven search over pairs. Pairs that it
// has no choice for fall as the nodes happen to run.
type learner struct {
	choices  []choice // all that were ever made, for the refutation
	lists    []int32  // of choices
	trail    []int32  // the choices that stand and rest on guesses, oldest first
	levels   []int32  // where in trail each guess is
	conflict span     // the last cycle that held only choices
}

func (l *learner) forget() {
	l.choices, l.lists, l.trail, l.levels = l.choices[:0], l.lists[:0], l.trail[:0], l.levels[:0]
}

func (l *learner) list(s span) []int32 { return l.lists[s.start:s.end] }

// since returns the span of what was added to the lists from an index on.
func (l *learner) since(start int) span { return span{int32(start), int32(len(l.lists))} }

func (l *learner) levelOf(s span) (level int32) {
	for _, c := range l.list(s) {
		level = max(level, l.choices[c].level)
	}
	return level
}

// deadlock returns the frames of the cycle on the stack.
func (s *Solver) deadlock() []frame {
	top := len(s.stack) - 1
	start := top - 1
	for s.stack[start].node != s.stack[top].node {
		start--
	}
	return s.stack[start:top]
}

// resolve makes a choice that breaks the deadlock on the stack. It returns
// false if none can.
func (s *Solver) resolve() bool {
	for _, f := range s.stack {
		s.nodes[f.node].place = idle
	}
	// Of the sections that wait only because another happened to run first,
	// find the one whose holder is the cheapest to take back.
	start, waits, latest, at := len(s.lists), 0, pair{}, 0
	for _, f := range s.deadlock() {
		switch {
		case f.edge != None:
		case f.choice != None:
			s.lists = append(s.lists, f.choice)
		default:
			waiter := s.nodes[f.node].section
			holder := s.holders[s.sections[waiter].lock]
			if waits++; waits == 1 || s.placeOf(holder) > s.placeOf(latest.before) {
				latest, at = pair{holder, waiter}, len(s.lists)-start
			}
		}
	}
	cycle := s.since(start)
	switch waits {
	case 0:
		return s.learn(cycle)
	case 1:
		rotate(s.list(cycle), at)
		s.choose(choice{pair: latest.reversed(), basis: forced, level: s.levelOf(cycle), reason: cycle, cycle: cycle})
	default:
		s.lists = s.lists[:start]
		s.levels = append(s.levels, int32(len(s.trail)))
		s.choose(choice{pair: latest.reversed(), level: int32(len(s.levels))})
	}
	return true
}

func (s *Solver) placeOf(section int32) int32 { return s.nodes[s.sections[section].first].place }

// rotate moves the first n items of a list to its end.
func rotate(list []int32, n int) {
	slices.Reverse(list[:n])
	slices.Reverse(list[n:])
	slices.Reverse(list)
}

// choose makes a choice, and takes back what ran against it.
func (s *Solver) choose(c choice) {
	id, after := int32(len(s.choices)), &s.sections[c.after]
	c.next, after.choices = after.choices, id
	s.choices = append(s.choices, c)
	if c.level > 0 {
		s.trail = append(s.trail, id)
	}
	if place, needed := s.placeOf(c.after), s.nodes[s.sections[c.before].last].place; place > idle && (needed <= idle || needed > place) {
		s.undo(c.after)
	}
}

// learn answers a cycle of choices. It finds the one choice of their last
// level that the cycle comes down to, drops that level, and chooses the
// reverse. Each call adds to a lower level than it drops, so the search ends.
func (s *Solver) learn(cycle span) bool {
	s.conflict = cycle
	level := s.levelOf(cycle)
	if level == 0 {
		return false
	}
	start, open := len(s.lists), 0
	reason, culprit := cycle, (*choice)(nil)
	for at := len(s.trail); ; reason = culprit.reason {
		for _, id := range s.list(reason) {
			if c := &s.choices[id]; !c.seen && c.level > 0 {
				if c.seen = true; c.level == level {
					open++
				} else {
					s.lists = append(s.lists, id)
				}
			}
		}
		for culprit = nil; culprit == nil || !culprit.seen || culprit.level != level; {
			at--
			culprit = &s.choices[s.trail[at]]
		}
		culprit.seen = false
		if open--; open == 0 {
			break
		}
	}
	reason = s.since(start)
	for _, id := range s.list(reason) {
		s.choices[id].seen = false
	}
	s.drop(level)
	s.choose(choice{pair: culprit.reversed(), basis: learnt, level: s.levelOf(reason), reason: reason, cycle: cycle})
	return true
}

// drop gives up the choices from a level on. What has run stays: fewer choices
// only leave it more freedom.
func (s *Solver) drop(level int32) {
	start := s.levels[level-1]
	kept := s.trail[:start]
	for _, id := range s.trail[start:] {
		c := &s.choices[id]
		if c.level < level {
			kept = append(kept, id)
			continue
		}
		link := &s.sections[c.after].choices
		for *link != id {
			link = &s.choices[*link].next
		}
		*link = c.next
	}
	s.trail, s.levels = kept, s.levels[:level-1]
}
