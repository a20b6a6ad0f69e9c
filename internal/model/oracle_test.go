package model_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/model"
)

// This file holds the built-in models against the RISC-V manual's own way to
// state a model: some global order of the accesses keeps the preserved program
// order, and each byte of a load comes from the latest store that it can see.

// An access is a load or a store of some bytes of two words.
type access struct {
	thread, address, size int
	store                 bool
	fenced                bool // a full fence comes before it
}

func (a access) covers(address int) bool { return a.address <= address && address < a.address+a.size }
func (a access) overlaps(b access) bool  { return a.covers(b.address) || b.covers(a.address) }

// A program lists accesses thread by thread. Store i writes i+1 to each byte.
type program []access

func randomProgram(rng *rand.Rand) (p program) {
	for thread, threads := 0, 2+rng.IntN(2); thread < threads; thread++ {
		for range 1 + rng.IntN(5-threads) {
			size := []int{1, 2, 4, 4}[rng.IntN(4)]
			p = append(p, access{thread, 4*rng.IntN(2) + rng.IntN(3)&^(size-1), size, rng.IntN(2) == 0, rng.IntN(5) == 0})
		}
	}
	return p
}

func (p program) String() string {
	columns, shown := make([][]string, p[len(p)-1].thread+1), ""
	for i, a := range p {
		code := &columns[a.thread]
		if a.fenced {
			*code = append(*code, "fence rw,rw")
		}
		operands := fmt.Sprintf("x%d,%d(x%d)", 10+i, a.address%4, 5+a.address/4)
		if letter := " bh w"[a.size : a.size+1]; a.store {
			*code = append(*code, fmt.Sprintf("li x%d,%d", 10+i, 0x01010101*(i+1)), "s"+letter+" "+operands)
		} else {
			*code, shown = append(*code, "l"+letter+" "+operands), fmt.Sprintf("%s%d:x%d; ", shown, a.thread, 10+i)
		}
	}
	return litmusText("RISCV", "$:x5=x; $:x6=y;", columns, "locations ["+shown+"x; y;]")
}

// states tries every global order. Keeps says which pairs in program order a
// model preserves beyond those that all do.
func (p program) states(keeps func(a, b access) bool) []string {
	preserved := func(i, j int) bool {
		fence := slices.ContainsFunc(p[i+1:j+1], func(a access) bool { return a.fenced })
		return p[i].thread == p[j].thread && (fence || p[j].store && p[i].overlaps(p[j]) || keeps(p[i], p[j]))
	}
	found := map[string]bool{}
	var extend func(order []int)
	extend = func(order []int) {
		if len(order) == len(p) && p.rereadsInOrder(order) {
			found[p.state(order)] = true
		}
	next:
		for j := range p {
			for i := range j {
				if preserved(i, j) && !slices.Contains(order, i) {
					continue next
				}
			}
			if !slices.Contains(order, j) {
				extend(append(order, j))
			}
		}
	}
	extend(nil)
	return slices.Sorted(maps.Keys(found))
}

// source returns the store that a load gets a byte from, or -1. A load that
// is not in the program comes after all.
func (p program) source(order []int, load, address int) int {
	place := slices.Index(order, load)
	for at, i := range slices.Backward(order) {
		if p[i].store && p[i].covers(address) && (place < 0 || at < place || p[i].thread == p[load].thread && i < load) {
			return i
		}
	}
	return -1
}

// rereadsInOrder is rule 2: two loads of a byte, with no store to it between
// them, keep their order unless they get it from the same store.
func (p program) rereadsInOrder(order []int) bool {
	for j, b := range p {
		for address := b.address; !b.store && b.covers(address); address++ {
			for i := j - 1; i >= 0 && p[i].thread == b.thread && !(p[i].store && p[i].covers(address)); i-- {
				if p[i].covers(address) && slices.Index(order, i) > slices.Index(order, j) && p.source(order, i, address) != p.source(order, j, address) {
					return false
				}
			}
		}
	}
	return true
}

func (p program) state(order []int) (text string) {
	value := func(load, address, size int) (v int) {
		for i := range size {
			v |= (p.source(order, load, address+i) + 1) << (8 * i)
		}
		return v
	}
	for i, a := range p {
		if !a.store {
			text += fmt.Sprintf("%d:x%d=%d; ", a.thread, 10+i, value(i, a.address, a.size))
		}
	}
	return fmt.Sprintf("%s[x]=%d; [y]=%d;", text, value(-1, 0, 4), value(-1, 4, 4))
}

func TestMixedSizesAgreeWithGlobalOrders(t *testing.T) {
	for name, keeps := range map[string]func(a, b access) bool{
		"sc":    func(a, b access) bool { return true },
		"tso":   func(a, b access) bool { return !a.store || b.store },
		"ztso":  func(a, b access) bool { return !a.store || b.store },
		"pso":   func(a, b access) bool { return !a.store },
		"rvwmo": func(a, b access) bool { return false },
		// A model that knows nothing of sizes.
		"testdata/unsized.cat": func(a, b access) bool { return !a.store || b.store },
	} {
		m, rng := load(t, model.Options{Name: name}), rand.New(rand.NewPCG(5, 6))
		for range 600 {
			p := randomProgram(rng)
			if got, want := slices.Sorted(slices.Values(states(allowed(t, m, p.String())))), p.states(keeps); !slices.Equal(got, want) {
				t.Fatalf("%s\nunder %s has\n%s\nand not\n%s", p, name, strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
	}
}
