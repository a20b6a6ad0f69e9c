package finding

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/trace"
)

// Cause returns a short key that findings of one bug tend to share: the kind
// of fault with its cell, or the rule with the shape of its cycle.
func (f *Finding) Cause() string {
	v := f.Violation
	switch {
	case v == nil:
		return CauseOf(f.Fault)
	case v.Explanation == nil || len(v.Explanation.Cycle) == 0:
		return string(v.Rule)
	}
	return string(v.Rule) + ": " + shape(v.Trace, v.Explanation.Cycle)
}

// CauseOf returns the key of a fault. It leaves out all numbers, and what waits in a deadlock.
func CauseOf(fault *script.Fault) string {
	const mostWords = 16
	firstLine, _, _ := strings.Cut(fault.Cause, "\n")
	if strings.HasPrefix(firstLine, "on line ") {
		_, firstLine, _ = strings.Cut(firstLine, ": ")
	}
	words := slices.DeleteFunc(strings.FieldsFunc(firstLine, isSeparator), func(word string) bool { return unicode.IsDigit(rune(word[0])) })
	if fault.Kind == "deadlock" || len(words) == 0 {
		return fault.Kind
	}
	for i, word := range words {
		if stem := strings.TrimRightFunc(word, unicode.IsDigit); len(stem) > len("L") { // cpu3 is any CPU, but L1 is not L2
			words[i] = stem
		}
	}
	return fault.Kind + ": " + strings.Join(words[:min(len(words), mostWords)], " ")
}

func isSeparator(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// shape names the edges of a cycle much as diy7 does. A run of edges within a
// thread is one, and the name is the same wherever the cycle starts.
func shape(t *trace.Trace, cycle []trace.Step) string {
	n := len(cycle)
	op := func(i int) trace.Op { return t.Ops[cycle[i%n].Op] }
	isLocal := func(i int) bool {
		r := cycle[i%n].Relation
		return r == trace.ProgramOrder || r == trace.Dependency
	}
	var edges []string
	for i := n; i < 2*n; i++ {
		switch {
		case !isLocal(i):
			edges = append(edges, capital(string(cycle[i%n].Relation)))
		case !isLocal(i - 1):
			end, name := i+1, "Po"
			for ; isLocal(end); end++ {
				if op(end).Kind == trace.Fence {
					name = "Fence"
				}
			}
			if name == "Po" && cycle[(end-1)%n].Relation == trace.Dependency {
				name = "Dp"
			}
			edges = append(edges, name+direction(op(i))+direction(op(end))+strings.TrimSuffix(ordering(op(i))+ordering(op(end)), "PP"))
		}
	}
	least := strings.Join(edges, " ")
	for i := range edges {
		least = min(least, strings.Join(slices.Concat(edges[i:], edges[:i]), " "))
	}
	return least
}

func capital(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

func direction(op trace.Op) string {
	return [...]string{trace.Load: "R", trace.Store: "W", trace.Atomic: "X", trace.Fence: "F", trace.ISB: "F", trace.Final: ""}[op.Kind]
}

// ordering returns A for an acquire, Q for one of LDAPR's kind, L for a release, and otherwise P.
func ordering(op trace.Op) (letters string) {
	for i, flag := range []trace.Flags{trace.Acquire, trace.AcquirePC, trace.Release} {
		if op.Flags&flag != 0 {
			letters += "AQL"[i : i+1]
		}
	}
	return cmp.Or(letters, "P")
}
