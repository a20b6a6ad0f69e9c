package finding

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// source returns the test as a file, with the outcome of the run as its condition.
func (f *Finding) source(name string) *litmus.Test {
	test := *f.Script.Program.Test
	if f.Violation != nil {
		test = *essential(f.Violation).Exists(f.Violation.Values)
	} else if test.Cond.Op == litmus.And && len(test.Cond.Args) == 0 {
		test.Cond = &litmus.Prop{Op: litmus.Or} // the run has no outcome
	}
	test.Name, test.Doc = name, f.Cause()
	// The scene is that of the trial, and a hash would not be that of the new condition.
	test.Meta = f.Script.Scene.AppendMeta(slices.DeleteFunc(slices.Clone(test.Meta), func(m litmus.Meta) bool {
		return slices.Contains([]string{"seed", "skew", "warmup", "stores", "stale", "runs", "hash"}, strings.ToLower(m.Key))
	}))
	test.Meta = append(test.Meta, litmus.Meta{Key: "Runs", Value: strconv.Itoa(f.Runs)})
	return &test
}

// essential returns the script of a violation as if only those slots lasted
// that make its outcome a forbidden one. If it cannot tell, all do that did.
func essential(v *script.Violation) *script.Script {
	needed := map[int]bool{}
	if v.Rule == script.NeverStored {
		needed[v.Origins[v.Reader]] = true
	} else if part := forbiddenPart(v); part != nil {
		for _, line := range part.Lines {
			needed[v.Origins[line-1]] = true
		}
	}
	s := *v.Script
	s.Slots = slices.Clone(s.Slots)
	for i, slot := range s.Slots {
		isStatus := s.Trace.Ops[slot.Op].Kind == trace.Store
		if len(needed) == 0 || needed[slot.Op] && !slot.Lasts {
			return v.Script
		}
		s.Slots[i].Lasts = slot.Lasts && (needed[slot.Op] || isStatus && v.Rule == script.NeverStored)
	}
	if !slices.ContainsFunc(s.Slots, func(slot script.Slot) bool { return slot.Lasts }) {
		return v.Script
	}
	return &s
}

// forbiddenPart returns a least part of a short run that its values alone make forbidden, or nil.
func forbiddenPart(v *script.Violation) *trace.Trace {
	const longest = 200
	if len(v.Trace.Ops) > longest {
		return nil
	}
	t := &trace.Trace{Ops: slices.Clone(v.Trace.Ops), Deps: v.Trace.Deps}
	for i, op := range t.Ops {
		if op.Kind == trace.Store {
			t.Ops[i].Flags, t.Ops[i].Old = op.Flags&^trace.Overwrites, 0
		}
	}
	ctx, checker := context.Background(), trace.NewChecker(trace.Options{Model: v.Model})
	if verdict, _ := checker.Check(ctx, t); verdict != trace.Forbidden {
		return nil
	}
	part, _ := checker.Shrink(ctx) // it fails only with its context
	return part
}

// read returns the script of a test's file.
func read(file string, text []byte) (*script.Script, error) {
	test, err := litmus.Parse(file, text)
	if err != nil {
		return nil, err
	}
	program, err := test.Resolve()
	if err != nil {
		return nil, err
	}
	return script.Of(program)
}

// inFile returns the finding with the script that its file gives, whose steps know their lines.
func (f *Finding) inFile(file, text string) (_ *Finding, err error) {
	filed := *f
	if filed.Script, err = read(file, []byte(text)); err == nil && f.Violation != nil {
		v := *f.Violation
		v.Script, filed.Violation = filed.Script, &v
	}
	return &filed, err
}

// RunsOf returns the number on a test's Runs= line, or 0.
func RunsOf(s *script.Script) int {
	text, _ := s.Program.Test.Lookup("Runs")
	runs, _ := strconv.Atoi(text)
	return max(runs, 0)
}
