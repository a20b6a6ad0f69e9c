package rv

import "iter"

// A span is the addresses from first to last.
type span struct{ first, last uint64 }

func (s span) holds(address uint64) bool { return address >= s.first && address <= s.last }

func (s span) within(o span) span { return span{max(s.first, o.first), min(s.last, o.last)} }

// avoiding returns the part of s around an address that lies outside o, as the address does.
func (s span) avoiding(o span, address uint64) span {
	if o.last < address {
		s.first = max(s.first, o.last+1)
	} else {
		s.last = min(s.last, o.first-1)
	}
	return s
}

func (s span) isEmpty() bool { return s.first > s.last }

// nowhere is the empty span.
var nowhere = span{allBits, 0}

// without is avoiding, for any address and any o.
func (s span) without(o span, address uint64) span {
	switch {
	case o.holds(address):
		return nowhere
	case o == nowhere:
		return s
	}
	return s.avoiding(o, address)
}

func (s span) joined(o span) span { return span{min(s.first, o.first), max(s.last, o.last)} }

func pageOf(address uint64) span {
	return span{address &^ (PageSize - 1), address | (PageSize - 1)}
}

// pages yields the parts of a span that lie in each page.
func (s span) pages() iter.Seq[span] {
	return func(yield func(span) bool) {
		for {
			part := s.within(pageOf(s.first))
			if !yield(part) || part.last == s.last {
				return
			}
			s.first = part.last + 1
		}
	}
}
