package study

import (
	"math"
	"slices"
	"testing"
)

// The ranks are those of the published tables of the sign test.
func TestIntervalOfAMedian(t *testing.T) {
	for n, rank := range map[int]int{1: 1, 6: 1, 9: 2, 10: 2, 20: 6, 30: 10, 100: 40} {
		if got := 1 + ranksOutside(n); got != rank {
			t.Errorf("of %d samples it starts at rank %d, want %d", n, got, rank)
		}
	}
}

func hunts(bug, generator string, cycles ...uint64) (trials []Trial) {
	for _, n := range cycles {
		t := Trial{Class: Bug, Name: bug, Generator: generator, Budget: 1000, Found: n <= 1000}
		t.Cycles = n
		trials = append(trials, t)
	}
	return trials
}

func TestAHuntThatFindsNothingStillCounts(t *testing.T) {
	table := Tabulate(slices.Concat(
		hunts("a", "ring", 30, 10, 20), hunts("a", "mcversi-1k", 100, 1001, 1001), hunts("a", "mcversi-8k", 1001, 400, 200), hunts("a", "random-1k", 1, 1, 1),
		hunts("b", "ring", 200, 200, 1001), hunts("b", "mcversi-1k", 5, 1001, 1001),
	))
	want := []Effort{{"ring", 3, 3, 20, 10, 30, 0}, {"mcversi-1k", 1, 3, 0, 100, 0, 0}, {"mcversi-8k", 2, 3, 400, 200, 0, 0}, {"random-1k", 3, 3, 1, 1, 1, 0}}
	if got := table.Bugs[0].Efforts; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if a, b := *table.Bugs[0].Gain, *table.Bugs[1].Gain; a != (Gain{20, false}) || b != (Gain{5, true}) {
		t.Errorf("the gains are %v and %v", a, b)
	}
	if math.Abs(table.Gain.Ratio-10) > 1e-9 || !table.Gain.AtLeast {
		t.Errorf("their mean is %v", table.Gain)
	}
	if table := Tabulate(slices.Concat(hunts("a", "ring", 1001), hunts("a", "mcversi-1k", 5))); table.Gain != nil {
		t.Errorf("a bug that ours misses gives a gain of %v", table.Gain)
	}
}
