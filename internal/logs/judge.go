package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/litmus"
)

// A Judge holds logs against a model.
type Judge struct {
	Rules
	Model *model.Model
	// Timeout, if not 0, bounds the search for the states of each test.
	Timeout time.Duration
}

// Log holds each result of a log against what the model allows for the test
// of its name. It stops early if ctx is done.
func (j *Judge) Log(ctx context.Context, log *Log, files Files) []Comparison {
	judge := func(r *Result) Comparison {
		tests, err := files.testsOf(r)
		if err != nil {
			return unjudged(r, err)
		}
		return j.Result(ctx, r, tests)
	}
	all := slices.Collect(parallel.Map(slices.Values(log.Results()), judge))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if log.byName[name] == nil {
			all = append(all, Comparison{Name: name, Verdict: NotRun})
		}
	}
	return all
}

// Result holds one result against what the model allows for the likeliest of some tests.
func (j *Judge) Result(ctx context.Context, r *Result, tests []*litmus.Test) Comparison {
	var reference, subject *Result
	test, isSame, err := testOf(r, tests)
	if err == nil {
		reference, subject, err = j.allowedFor(ctx, test, r)
	}
	if err != nil {
		return unjudged(r, err)
	}
	if !isSame {
		reference.Hash = test.Hash()
	}
	// Hashes drift between releases, so tests are matched by name. But a
	// test that may have changed is no ground to blame a device.
	c := j.compare(reference, subject)
	if byName := (Rules{IgnoreHashes: true, Wide: j.Wide}).compare(reference, subject); c.HashDiffers && byName.Verdict == Agree {
		return byName
	}
	if c.Verdict == Violation {
		j.explain(ctx, *test, &c)
	}
	return c
}

func unjudged(r *Result, cause error) Comparison {
	return Comparison{Name: r.Name, Subject: r, Verdict: Unjudged, Reason: cause.Error()}
}

var errNoText = errors.New("no file that was given has its text")

// testOf returns the test that r is most likely of, and whether it has r's hash.
func testOf(r *Result, namesakes []*litmus.Test) (test *litmus.Test, isSame bool, err error) {
	same := slices.IndexFunc(namesakes, func(t *litmus.Test) bool { return t.Hash() == r.Hash || formerHash(t) == r.Hash })
	switch {
	case len(namesakes) == 0:
		return nil, false, errNoText
	case same < 0 && slices.ContainsFunc(namesakes[1:], func(t *litmus.Test) bool { return t.Hash() != namesakes[0].Hash() }):
		return nil, false, errors.New("several different tests have its name, and none has its hash")
	}
	return namesakes[max(same, 0)], same >= 0, nil
}

// limit returns the context for one search.
func (j *Judge) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if j.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, j.Timeout)
}

// allowedFor returns what a model allows for a test, and r spelled in the same way.
func (j *Judge) allowedFor(ctx context.Context, test *litmus.Test, r *Result) (reference, subject *Result, err error) {
	program, err := test.Resolve()
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, nil, err
	}
	ctx, cancel := j.limit(ctx)
	defer cancel()
	allowed, err := j.Model.Allowed(ctx, program)
	if err != nil {
		return nil, nil, err
	}

	reference = &Result{Name: r.Name, File: j.Model.Name(test.Arch), Kind: Allow + Kind(test.Quantifier), Partial: !allowed.Complete(), Hash: r.Hash, Answer: No}
	if allowed.Undefined() {
		reference.Answer = Undefined
	} else if test.Quantifier.Holds(allowed.Satisfied, allowed.Unsatisfied) {
		reference.Answer = Ok
	}
	var parser stateParser
	for _, state := range allowed.States {
		if err := parser.add(reference, []byte(program.FormatState(state, false)), 1, false); err != nil {
			return nil, nil, fmt.Errorf("its states cannot be compared: %w", err)
		}
	}
	reference.States = parser.states()
	if sameLocations(reference, r) && len(minus(r.States, reference.States)) == 0 && !r.hex {
		return reference, r, nil
	}
	return reference, r.spelledFor(program), nil
}

// formerHash returns the hash that a RISC-V test had when li was read as ori.
func formerHash(t *litmus.Test) string {
	if t.Arch != litmus.RISCV {
		return t.Hash()
	}
	former := *t
	former.Threads = nil
	for _, thread := range t.Threads {
		thread = slices.Clone(thread)
		for i, step := range thread {
			if in := step.Instr; !step.IsLabel() && in.Form.Mnemonic == "li" {
				thread[i].Instr = t.Arch.Set().Table().Must("ori", in.Args[0], riscv.X(riscv.Zero), isa.Imm(in.Args[1].Value))
			}
		}
		former.Threads = append(former.Threads, thread)
	}
	return former.Hash()
}

// spelledFor returns r with the canonical names of the program's registers,
// and with its numbers signed or unsigned as their types are.
func (r *Result) spelledFor(program *litmus.Program) *Result {
	arch := program.Test.Arch
	types := map[string]litmus.Type{}
	for _, cell := range program.Cells {
		if types[cell.Name] = cell.Type; cell.Kind != litmus.Memory {
			types[cell.Format(arch)] = cell.Type
		}
	}
	locations := slices.Clone(r.Locations)
	for i, name := range locations {
		if thread, register, ok := strings.Cut(name, ":"); ok {
			if number, ok := arch.Set().Registers().Lookup(register); ok {
				locations[i] = thread + ":" + arch.Set().Registers().Names[number]
			}
		}
	}
	order := sortLocations(locations, nil)
	out := r.rewritten(func(values []string) []string {
		sorted := make([]string, len(values))
		for i, from := range order {
			sorted[i] = mapNumbers(values[from], func(n int64) string { return spellAs(types[locations[i]], n) })
		}
		return sorted
	})
	out.Locations, out.hex = locations, false
	return out
}

// spellAs prints a number as one of a type. One that is too wide for the
// type, whether signed or not, keeps all its bits.
func spellAs(t litmus.Type, n int64) string {
	signed, unsigned := litmus.Type{Size: t.Size, Signed: true}, litmus.Type{Size: t.Size}
	if t.Size == 0 || signed.Cut(n) != n && unsigned.Cut(n) != n {
		return strconv.FormatInt(n, 10)
	}
	return litmus.Value{Int: t.Cut(n)}.Format(t, false)
}
