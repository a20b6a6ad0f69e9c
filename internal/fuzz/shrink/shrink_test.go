package shrink

import (
	"context"
	"testing"

	"github.com/concord-verify/concord/internal/fuzz/gen"
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/fuzz/vet"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A bug picks the steps that a made-up core gets wrong.
type bug func(c *rv.Commit, mnemonic string) bool

// failsOn returns a callback that runs a program until it meets a bug.
func failsOn(t *testing.T, target *prog.Target, wrong bug) Fails {
	b := must(board.Empty(target.Board, target.Config))
	reset := b.Checkpoint()
	return func(r *vet.Rehearsal) (uint64, bool, error) {
		if len(r.Offences) > 0 {
			t.Error("the cores were given a program that is not fit to run")
		}
		reset.Rewind()
		b.Hart.Memory().Write(target.Base, r.Image.Bytes)
		for c := new(rv.Commit); b.Hart.Steps < r.Steps; {
			b.Step(context.Background(), c)
			if in, legal := target.ISA.Decode(c.Word); legal && wrong(c, in.Form.Mnemonic) {
				return b.Hart.Steps, true, nil
			}
		}
		return 0, false, nil
	}
}

// firstFailing returns the first program that fails.
func firstFailing(t *testing.T, stage *vet.Stage, fails Fails) (*prog.Program, *vet.Rehearsal, uint64) {
	for seed := range uint64(200) {
		p, r, err := stage.Steer(gen.Generate(stage.Target, gen.Shape{Pieces: 500, Turns: 8}, seed), 1<<20, func(*vet.Hazard) {})
		if within, failing, _ := fails(must(r, err)); failing {
			return p, r, within
		}
	}
	t.Fatal("no program meets the bug")
	return nil, nil, 0
}

func newStage() *vet.Stage {
	config := rv.Config{ISA: riscv.Everything(64), Choices: rv.DefaultChoices()}
	return must(vet.NewStage(must(prog.NewTarget(config, must(board.ReadMap("virt")), prog.Spike))))
}

func TestBugsShrinkToAFewLines(t *testing.T) {
	stage := newStage()
	for _, test := range []struct {
		name  string
		lines int
		wrong bug
	}{
		{"one result", 3, func(c *rv.Commit, mnemonic string) bool { return mnemonic == "mulh" && c.Value&0xf == 5 }},
		{"a subnormal", 7, func(c *rv.Commit, mnemonic string) bool {
			return mnemonic == "fmul.d" && c.Value<<1>>53 == 0 && c.Value<<1 != 0
		}},
		{"a loaded value", 3, func(c *rv.Commit, mnemonic string) bool { return mnemonic == "lb" && c.Load.Value == 0x80 }},
		{"a page fault", 22, func(c *rv.Commit, _ string) bool { return c.Trapped && c.Trap.Cause == rv.StorePageFault }},
	} {
		fails := failsOn(t, stage.Target, test.wrong)
		p, r, within := firstFailing(t, stage, fails)
		p, _ = Shrink(stage, p, r, within, fails)
		if _, failing, _ := fails(must(stage.Rehearse(p, 1000))); !failing || p.Length() > test.lines {
			t.Errorf("%s: failing is %t for\n%s", test.name, failing, p.Listing())
		}
	}
}

func TestAnErrorEndsTheSearch(t *testing.T) {
	stage := newStage()
	p, r, within := firstFailing(t, stage, func(*vet.Rehearsal) (uint64, bool, error) { return 100, true, nil })
	calls := 0
	shrunk, _ := Shrink(stage, p, r, within, func(*vet.Rehearsal) (uint64, bool, error) {
		calls++
		return 0, false, context.Canceled
	})
	if calls != 1 || shrunk.Length() != p.Length() {
		t.Errorf("after %d calls, %d lines of %d are left", calls, shrunk.Length(), p.Length())
	}
}
