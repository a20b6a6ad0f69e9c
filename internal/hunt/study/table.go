package study

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/wording"
)

// A Table sums up the trials of a study.
type Table struct {
	Kind       string     `json:"kind"` // study
	Generators []string   `json:"generators"`
	Bugs       []BugRow   `json:"bugs"`
	Coverage   []Covering `json:"coverage"`
	Mutants    []Killing  `json:"mutants"`
	// Gain is the geometric mean of those of the bugs, if each has one.
	Gain *Gain `json:"gain,omitempty"`
}

// A BugRow holds what each generator took to find one bug.
type BugRow struct {
	Bug     string   `json:"bug"`
	Budget  uint64   `json:"budget"`
	Efforts []Effort `json:"efforts"`
	Gain    *Gain    `json:"gain,omitempty"`
}

// Cycles writes a number of one of the row's efforts.
func (r *BugRow) Cycles(n uint64) string {
	if n == 0 {
		return ">" + wording.Rounded(r.Budget)
	}
	return wording.Rounded(n)
}

// An Effort sums up one generator's hunts for one bug. A hunt that found
// nothing counts as longer than all others, so a number of cycles is 0 where
// it lies beyond the budget.
type Effort struct {
	Generator string `json:"generator"`
	Found     int    `json:"found"`
	Trials    int    `json:"trials"`
	Median    uint64 `json:"median"`
	// Low and High bound the median with 95% confidence, given six trials or more.
	Low  uint64 `json:"low"`
	High uint64 `json:"high"`
	// Seconds is the longest that a hunt took.
	Seconds float64 `json:"seconds"`
}

// A Gain is McVerSi's median, at its better range, over ours.
type Gain struct {
	Ratio float64 `json:"ratio"`
	// AtLeast is set if the budget has stood in for a median of McVerSi's.
	AtLeast bool `json:"at_least"`
}

// String returns nothing for nil.
func (g *Gain) String() string {
	switch {
	case g == nil:
		return ""
	case g.AtLeast:
		return fmt.Sprintf(">%.1fx", g.Ratio)
	}
	return fmt.Sprintf("%.1fx", g.Ratio)
}

// A Covering is what a generator covers of a correct protocol, in the median hunt.
type Covering struct {
	Generator string `json:"generator"`
	Protocol  string `json:"protocol"`
	Covered   int    `json:"covered"`
	Counters  int    `json:"counters"`
	// Missed lists the cells that none of its hunts reached.
	Missed []string `json:"missed"`
	// Failures counts the hunts with a finding, of which there should be none.
	Failures int `json:"failures"`
}

// A Killing is how a generator does on the mutants.
type Killing struct {
	Generator string `json:"generator"`
	Killed    int    `json:"killed"`
	Mutants   int    `json:"mutants"`
	// Missed counts those left alive that another generator killed. The rest may be harmless.
	Missed int      `json:"missed"`
	Alive  []string `json:"alive"`
}

// Tabulate sums up trials.
func Tabulate(trials []Trial) Table {
	t := Table{Kind: "study"}
	for _, group := range groupBy(trials, Trial.generator) {
		t.Generators = append(t.Generators, group[0].Generator)
	}
	for _, class := range groupBy(trials, func(t Trial) string { return string(t.Class) }) {
		switch class[0].Class {
		case Bug:
			t.addBugs(class)
		case Correct:
			for _, group := range groupBy(class, func(t Trial) string { return t.Protocol + t.Generator }) {
				t.Coverage = append(t.Coverage, covering(group))
			}
		case Mutant:
			t.addMutants(class)
		}
	}
	return t
}

func (t Trial) generator() string { return t.Generator }
func (t Trial) subject() string   { return t.Protocol + " " + t.Name }

// groupBy returns the trials of each key, in the order in which keys first come.
func groupBy(trials []Trial, key func(Trial) string) (groups [][]Trial) {
	places := map[string]int{}
	for _, t := range trials {
		place, known := places[key(t)]
		if !known {
			place, places[key(t)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], t)
	}
	return groups
}

func (t *Table) addBugs(trials []Trial) {
	mean, bugs := &Gain{Ratio: 1}, groupBy(trials, Trial.subject)
	for _, bug := range bugs {
		row := BugRow{Bug: bug[0].Name, Budget: bug[0].Budget}
		for _, group := range groupBy(bug, Trial.generator) {
			row.Efforts = append(row.Efforts, effort(group))
		}
		if row.Gain = row.gain(); row.Gain == nil {
			mean = nil
		} else if mean != nil {
			mean.Ratio, mean.AtLeast = mean.Ratio*math.Pow(row.Gain.Ratio, 1/float64(len(bugs))), mean.AtLeast || row.Gain.AtLeast
		}
		t.Bugs = append(t.Bugs, row)
	}
	t.Gain = mean
}

func effort(trials []Trial) Effort {
	e := Effort{Generator: trials[0].Generator, Trials: len(trials)}
	var cycles []uint64
	for _, t := range trials {
		if e.Seconds = max(e.Seconds, t.Seconds); t.Found {
			cycles = append(cycles, t.Cycles)
		}
	}
	slices.Sort(cycles)
	e.Found, cycles = len(cycles), append(cycles, make([]uint64, e.Trials-len(cycles))...)
	if upper := cycles[e.Trials/2]; upper > 0 {
		e.Median = (cycles[(e.Trials-1)/2] + upper) / 2
	}
	outside := ranksOutside(e.Trials)
	e.Low, e.High = cycles[outside], cycles[e.Trials-1-outside]
	return e
}

// ranksOutside returns how many of n samples lie on each side of the 95%
// interval of their median. The number below the true median is binomial.
func ranksOutside(n int) int {
	logFactorial := func(k int) float64 { value, _ := math.Lgamma(float64(k + 1)); return value }
	for k, tail := 0, 0.0; ; k++ {
		if tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2); tail > 0.025 {
			return max(0, k-1)
		}
	}
}

func (r *BugRow) gain() *Gain {
	var ours, theirs uint64
	for _, e := range r.Efforts {
		if e.Generator == hunt.Generators[0] {
			ours = e.Median
		} else if strings.HasPrefix(e.Generator, "mcversi") {
			if theirs == 0 {
				theirs = r.Budget
			}
			if e.Median > 0 {
				theirs = min(theirs, e.Median)
			}
		}
	}
	if ours == 0 || theirs == 0 {
		return nil
	}
	return &Gain{float64(theirs) / float64(ours), theirs == r.Budget}
}

func covering(trials []Trial) Covering {
	c := Covering{Generator: trials[0].Generator, Protocol: trials[0].Protocol, Counters: len(trials[0].Coverage), Missed: []string{}}
	var covered []int
	for _, t := range trials {
		if covered = append(covered, t.Covered); t.Found {
			c.Failures++
		}
	}
	for cell := range trials[0].Coverage {
		if !slices.ContainsFunc(trials, func(t Trial) bool { return t.Coverage[cell] > 0 }) {
			c.Missed = append(c.Missed, cell)
		}
	}
	slices.Sort(c.Missed)
	slices.Sort(covered)
	c.Covered = covered[(len(covered)-1)/2]
	return c
}

func (t *Table) addMutants(trials []Trial) {
	killed := map[string]bool{}
	for _, trial := range trials {
		killed[trial.subject()] = killed[trial.subject()] || trial.Found
	}
	for _, group := range groupBy(trials, Trial.generator) {
		k := Killing{Generator: group[0].Generator, Mutants: len(group), Alive: []string{}}
		for _, trial := range group {
			if trial.Found {
				k.Killed++
			} else if k.Alive = append(k.Alive, trial.subject()); killed[trial.subject()] {
				k.Missed++
			}
		}
		t.Mutants = append(t.Mutants, k)
	}
}
