package logs

import (
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/model"
)

// A Verdict says how the two results of a test compare.
type Verdict uint8

// The verdicts, from the best to the worst.
const (
	Agree     Verdict = iota // nothing was seen that the other side lacks
	NotRun                   // a model has the test, and the device's log does not
	Unjudged                 // the two cannot be held against each other
	Differ                   // two devices, or two models, disagree
	Violation                // a device showed a state that a model forbids
)

func (v Verdict) String() string {
	return [...]string{"agree", "not run", "unjudged", "differ", "violation"}[v]
}

// A Comparison holds a result against a reference.
type Comparison struct {
	Name string
	// Either may be nil, if that side lacks the test.
	Reference, Subject *Result
	// More holds the states that only the subject has, and Fewer those that
	// only the reference has.
	More, Fewer []State
	// Why says why a model forbids the first few of More. Any may be nil.
	Why         []*model.Explanation
	HashDiffers bool
	Verdict     Verdict
	// Reason says why a test is unjudged.
	Reason string
}

// Comparable reports whether More and Fewer have been worked out.
func (c *Comparison) Comparable() bool {
	return c.Reference != nil && c.Subject != nil && sameLocations(c.Reference, c.Subject)
}

// Rules says how results are compared.
type Rules struct {
	// IgnoreHashes takes two results of one name to be of one test.
	IgnoreHashes bool
	// Wide is as in [Style]. It matters if one side is decimal and one is not.
	Wide bool
}

// Logs compares each result of two logs with that of the same name in the
// other, and returns the comparisons in the order of their names.
func (rules Rules) Logs(reference, subject *Log) []Comparison {
	var all []Comparison
	paired := make(map[*Result]bool, len(reference.byName))
	for _, r := range subject.Results() {
		counterpart := reference.counterpart(r)
		paired[counterpart] = true
		all = append(all, rules.compare(counterpart, r))
	}
	references := reference.Results()
	counted, referenceCounted := subject.IsOfDevice(), reference.IsOfDevice()
	for i := range all {
		if c := &all[i]; c.Reference == nil {
			c.markAbsent(reference, !c.Subject.Counted && referenceCounted)
		}
	}
	for _, r := range references {
		if !paired[r] {
			c := Comparison{Name: r.Name, Reference: r}
			c.markAbsent(subject, !r.Counted && counted)
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b Comparison) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// IsOfDevice reports whether a log has a histogram, and not only a model's states.
func (log *Log) IsOfDevice() bool {
	for _, results := range log.byName {
		if slices.ContainsFunc(results, func(r *Result) bool { return r.Counted }) {
			return true
		}
	}
	return false
}

// markAbsent records that a log lacks the test. A device need not run all
// that a model knows, but any other absence leaves something unchecked.
func (c *Comparison) markAbsent(from *Log, harmless bool) {
	if c.Verdict, c.Reason = NotRun, ""; !harmless {
		c.Verdict, c.Reason = Unjudged, "it is not in "+from.Path
	}
}

// compare holds a result against a reference, which may be nil.
func (rules Rules) compare(reference, subject *Result) Comparison {
	c := Comparison{Name: subject.Name, Reference: reference, Subject: subject, Verdict: Unjudged}
	if reference == nil {
		return c
	}
	if c.HashDiffers = hashesDiffer(reference, subject); !c.Comparable() {
		c.Reason = "the two sides have different locations in their states"
		return c
	}
	if reference.hex != subject.hex && !rules.Wide {
		reference, subject = reference.signed(), subject.signed()
		c.Reference, c.Subject = reference, subject
	}
	c.More, c.Fewer = minus(subject.States, reference.States), minus(reference.States, subject.States)

	// A state counts against the side that lacks it if that is a model. Of
	// two devices, the first is the standard.
	againstReference := len(c.More) > 0 && (!reference.Counted || subject.Counted)
	againstSubject := len(c.Fewer) > 0 && !subject.Counted
	switch {
	case c.HashDiffers && !rules.IgnoreHashes:
		c.Reason = "the hashes differ (-nohash takes the tests to be the same)"
	case againstReference && reference.isComplete() || againstSubject && subject.isComplete():
		if c.Verdict = Differ; reference.Counted != subject.Counted {
			c.Verdict = Violation
		}
	case againstReference || againstSubject:
		c.Reason = "the model was cut short (-unroll, -timeout, -speedcheck) or calls it undefined, so the states that it lacks are unknown"
	case subject.Counted && len(subject.States) == 0 || reference.Counted && len(reference.States) == 0:
		c.Reason = "a histogram of it holds no run"
	default:
		c.Verdict = Agree
	}
	return c
}

// isComplete reports whether a state that r does not list is known to be absent.
func (r *Result) isComplete() bool { return !r.Partial && r.Answer != Undefined }
