// Package search defines the parameters that provoke weak outcomes: what
// they are, which values are worth trying, and how flags spell them. None of
// them changes which outcomes a test can have.
package search

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Barrier is how threads meet before each batch of runs.
type Barrier uint16

// The barriers, as litmus7 has them.
const (
	User      Barrier = iota // each sets a flag and polls the others'
	UserFence                // the same, with a fence after the flag
	Timebase                 // then all wait for the next tick of the clock
	Pthread                  // waiting threads yield their core
	NoBarrier
)

// An Order is the sequence in which runs take their locations from memory.
type Order uint16

// The orders.
const (
	Direct   Order = iota // ascending
	Indirect              // scrambled, which defeats prefetchers
)

// A Place says which variables of one run are neighbours in a cache line.
type Place uint16

// The placements.
const (
	Apart Place = iota
	Together
	Pairs
	Places // the number of placements
)

// A Preload is what a thread does with a variable's line before a batch.
type Preload uint16

// The preloads.
const (
	Ignore Preload = iota
	Touch
	Write // fetch it for writing
	Flush
	Random // touch it or not, by chance
)

// The words for each parameter's values, in their order.
var (
	barrierNames = []string{"user", "userfence", "timebase", "pthread", "none"}
	orderNames   = []string{"direct", "indirect"}
	placeNames   = []string{"apart", "together", "pairs"}
	preloadNames = []string{"I", "T", "W", "F", "R"}
)

// Limits of the numeric parameters.
const (
	MaxBatch = 2048
	MaxDrag  = 64
	maxValue = 1<<16 - 1
)

// Hints holds the parameters that the user has fixed. Its methods take the
// text of a flag.
type Hints struct {
	fixed       map[int]uint16 // by gene, of those that every test has
	skew, drag  []uint16       // by thread
	reset       map[string]uint16
	preload     map[access]Preload
	preloadWord string // the mode, if preload is not a list
}

// An access is a thread and a variable.
type access struct {
	thread   int
	variable string
}

func (h *Hints) fix(gene int, value uint16, err error) error {
	if h.fixed == nil {
		h.fixed = map[int]uint16{}
	}
	h.fixed[gene] = value
	return err
}

func parseWord(text string, names []string) (uint16, error) {
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, text) })
	if i < 0 {
		return 0, fmt.Errorf("expected one of %s", strings.Join(names, ", "))
	}
	return uint16(i), nil
}

func parseNumber(text string, low, high uint64) (uint16, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("expected a number from %d to %d", low, high)
	}
	return uint16(n), nil
}

func parseNumbers(text string, high uint64) (list []uint16, err error) {
	for word := range strings.SplitSeq(text, ",") {
		n, err := parseNumber(word, 0, high)
		if err != nil {
			return nil, fmt.Errorf("%w for each thread", err)
		}
		list = append(list, n)
	}
	return list, nil
}

// SetBatch fixes the number of runs between barriers.
func (h *Hints) SetBatch(text string) error {
	n, err := parseNumber(text, 1, MaxBatch)
	return h.fix(BatchGene, n, err)
}

// SetStride fixes the distance between the locations of two runs, in
// locations. The words none and adapt leave it to the search.
func (h *Hints) SetStride(text string) error {
	if _, err := parseWord(text, []string{"none", "adapt", "0"}); err == nil {
		delete(h.fixed, StrideGene)
		return nil
	}
	n, err := parseNumber(text, 1, maxValue)
	return h.fix(StrideGene, n, err)
}

// SetOrder fixes the Order.
func (h *Hints) SetOrder(text string) error {
	n, err := parseWord(text, orderNames)
	return h.fix(OrderGene, n, err)
}

// SetBarrier fixes the Barrier. It takes user2 and userfence2 as their plain forms.
func (h *Hints) SetBarrier(text string) error {
	n, err := parseWord(strings.TrimSuffix(text, "2"), barrierNames)
	return h.fix(BarrierGene, n, err)
}

// SetPlace fixes the Place.
func (h *Hints) SetPlace(text string) error {
	n, err := parseWord(text, placeNames)
	return h.fix(PlaceGene, n, err)
}

// SetSkew fixes the turns of a delay loop that each thread makes before a batch.
func (h *Hints) SetSkew(text string) (err error) {
	h.skew, err = parseNumbers(text, maxValue)
	return err
}

// SetDrag fixes the slow stores that each thread makes before a batch.
func (h *Hints) SetDrag(text string) (err error) {
	h.drag, err = parseNumbers(text, MaxDrag)
	return err
}

// SetReset fixes the thread that gives each variable its initial value, as in x=0,y=1.
func (h *Hints) SetReset(text string) error {
	h.reset = map[string]uint16{}
	for item := range strings.SplitSeq(text, ",") {
		variable, thread, _ := strings.Cut(item, "=")
		n, err := parseNumber(thread, 0, maxValue)
		if err != nil {
			return fmt.Errorf("expected variables with their threads, as in x=0,y=1")
		}
		h.reset[variable] = n
	}
	return nil
}

// SetPreload fixes the preloads: no, random, custom or static for those of
// each test's Prefetch line, or a list in the form of that line.
func (h *Hints) SetPreload(text string) (err error) {
	modes := []string{"no", "random", "custom", "static", "static1", "static2"}
	if i, err := parseWord(text, modes); err == nil {
		h.preloadWord, h.preload = modes[i], nil
		return nil
	}
	h.preloadWord = ""
	h.preload, err = parsePreloads(text)
	return err
}

// parsePreloads reads as much of a list such as 0:x=F,1:y=T as it can.
func parsePreloads(text string) (list map[access]Preload, err error) {
	list = map[access]Preload{}
	for item := range strings.SplitSeq(text, ",") {
		thread, rest, _ := strings.Cut(item, ":")
		variable, letter, _ := strings.Cut(rest, "=")
		id, badThread := parseNumber(thread, 0, maxValue)
		action, badAction := parseWord(strings.TrimSpace(letter), preloadNames)
		if badThread != nil || badAction != nil {
			err = fmt.Errorf("expected no, random, custom, static, or a list such as 0:x=F,1:y=T")
			continue
		}
		list[access{int(id), variable}] = Preload(action)
	}
	return list, err
}
