package cycle

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Limits on what is written, far above what any search can finish with.
const (
	MaxEdges   = 1024    // in a cycle
	MaxChoices = 1 << 12 // sequences that one list stands for
	maxNesting = 64
)

// ErrChoices says that a list is past [MaxChoices].
var ErrChoices = errors.New("the edges stand for more than the limit of " + strconv.Itoa(MaxChoices) + " sequences")

// ParseList reads a list of sequences, such as `Rfe Pod*W,[Rfi DpAddrdR]`.
// Commas and spaces part its items. Brackets make one sequence of several
// edges, | offers a choice, and ? makes what it follows optional. A wildcard
// stands for each edge that it matches.
func (v *Vocabulary) ParseList(text string) ([]Sequence, error) {
	p := parser{Vocabulary: v, rest: text}
	var list []Sequence
	for p.more() {
		list = p.either(list, p.choice())
	}
	return list, p.finish()
}

// ParseVaried is ParseList, with each sequence varied as by [Sequence.Vary].
func (v *Vocabulary) ParseVaried(text string, annotations []*Annotation) ([]Sequence, error) {
	list, err := v.ParseList(text)
	var varied []Sequence
	for _, s := range list {
		for variation := range s.Vary(annotations) {
			if varied = append(varied, slices.Clone(variation)); len(varied) > MaxChoices {
				return nil, ErrChoices
			}
		}
	}
	return varied, err
}

// ParseSequence reads edges that follow each other, with no choice among them.
func (v *Vocabulary) ParseSequence(text string) (Sequence, error) {
	p := parser{Vocabulary: v, rest: text}
	list := p.sequence()
	if err := p.finish(); err != nil {
		return nil, err
	}
	if len(list) != 1 {
		return nil, fmt.Errorf("the edges stand for %d cycles and not for one; `gen cross` takes wildcards and choices", len(list))
	}
	return list[0], nil
}

// ParseAnnotations reads a list of annotations.
func (v *Vocabulary) ParseAnnotations(text string) ([]*Annotation, error) {
	return parseNames(text, "an annotation", v.Annotations, func(a *Annotation) string { return a.Name })
}

// ParseFences reads a list of fences.
func (v *Vocabulary) ParseFences(text string) ([]*Fence, error) {
	return parseNames(text, "a fence", v.Fences, func(f *Fence) string { return f.Name })
}

func parseNames[T any](text, what string, known []T, nameOf func(T) string) ([]T, error) {
	var found []T
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return isSeparator(r) || strings.ContainsRune("[|]", r) }) {
		i := slices.IndexFunc(known, func(item T) bool { return nameOf(item) == name })
		if i < 0 {
			return nil, fmt.Errorf("%.64q is not the name of %s", name, what)
		}
		found = append(found, known[i])
	}
	return found, nil
}

func isSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

// A parser expands as it reads: each method returns all that its text stands for.
type parser struct {
	*Vocabulary
	rest  string
	depth int
	err   error
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
}

func (p *parser) finish() error {
	if p.rest != "" {
		p.fail(errors.New("a ] in the edges closes no ["))
	}
	return p.err
}

// more skips separators and reports whether an item follows.
func (p *parser) more() bool {
	p.rest = strings.TrimLeftFunc(p.rest, isSeparator)
	return p.rest != "" && p.rest[0] != ']'
}

func (p *parser) accept(symbol string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), symbol)
	return found
}

func (p *parser) within(count int) bool {
	if count > MaxChoices {
		p.fail(ErrChoices)
	}
	return p.err == nil
}

func (p *parser) either(a, b []Sequence) []Sequence {
	if !p.within(len(a) + len(b)) {
		return nil
	}
	return append(slices.Clip(a), b...)
}

func (p *parser) sequence() []Sequence {
	heads := []Sequence{nil}
	for p.more() {
		tails := p.choice()
		if !p.within(len(heads) * len(tails)) {
			return nil
		}
		joined, edges := make([]Sequence, 0, len(heads)*len(tails)), 0
		for _, head := range heads {
			for _, tail := range tails {
				length := len(head) + len(tail)
				if edges += length; length > MaxEdges || edges > 64*MaxChoices {
					p.fail(fmt.Errorf("the sequences are too long: the limit is %d edges in one and %d in all", MaxEdges, 64*MaxChoices))
					return nil
				}
				joined = append(joined, slices.Concat(head, tail))
			}
		}
		heads = joined
	}
	return heads
}

func (p *parser) choice() []Sequence {
	list := p.term()
	for p.accept("|") {
		list = p.either(list, p.term())
	}
	return list
}

func (p *parser) term() []Sequence {
	var list []Sequence
	if p.accept("[") {
		if p.depth++; p.depth > maxNesting {
			p.fail(fmt.Errorf("brackets nest deeper than the limit of %d", maxNesting))
		}
		list = p.sequence()
		if p.depth--; !p.accept("]") {
			p.fail(errors.New("a [ in the edges is not closed"))
		}
	} else {
		list = p.word()
	}
	for p.accept("?") {
		list = p.either([]Sequence{nil}, list)
	}
	return list
}

func (p *parser) word() []Sequence {
	end := strings.IndexFunc(p.rest, func(r rune) bool { return isSeparator(r) || strings.ContainsRune("[]|?", r) })
	if end < 0 {
		end = len(p.rest)
	}
	if end == 0 {
		p.fail(fmt.Errorf("an edge is missing before %.16q", p.rest))
		return nil
	}
	list, err := p.lookup(p.rest[:end])
	if p.rest = p.rest[end:]; err != nil {
		p.fail(err)
	}
	return list
}

// Cross yields each way to join one sequence of each list, in order, leaving
// out those whose edges do not fit together. It reuses what it yields.
func Cross(lists [][]Sequence) iter.Seq[Sequence] {
	return func(yield func(Sequence) bool) { cross(nil, lists, yield) }
}

func cross(head Sequence, lists [][]Sequence, yield func(Sequence) bool) bool {
	if len(lists) == 0 {
		return yield(head)
	}
	for _, s := range lists[0] {
		if longer := append(head, s...); longer.isConnected() && !cross(longer, lists[1:], yield) {
			return false
		}
	}
	return true
}

// Vary yields s with each of the annotations in turn on every access that
// has none. The two ends of an update get the same one. It reuses what it
// yields, and yields s alone if there are no annotations.
func (s Sequence) Vary(annotations []*Annotation) iter.Seq[Sequence] {
	return func(yield func(Sequence) bool) {
		if len(s) == 0 || len(annotations) == 0 {
			yield(s)
			return
		}
		s.varyFrom(len(s), slices.Clone(s), annotations, yield)
	}
}

// varyFrom annotates the access before edge i of out, and then the earlier ones.
func (s Sequence) varyFrom(i int, out Sequence, annotations []*Annotation, yield func(Sequence) bool) bool {
	if i < 0 {
		return yield(out)
	}
	if i > 0 && !s[i-1].Target.IsPlain() || i < len(s) && !s[i].Source.IsPlain() {
		return s.varyFrom(i-1, out, annotations, yield)
	}
	for _, a := range annotations {
		if i < len(s) && s[i].Kind == Atomic && a != out[i].Target {
			continue
		}
		if i > 0 {
			out[i-1].Target = a
		}
		if i < len(s) {
			out[i].Source = a
		}
		if !s.varyFrom(i-1, out, annotations, yield) {
			return false
		}
	}
	return true
}
