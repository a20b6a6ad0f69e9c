package racy_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	. "github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

var archs = []litmus.Arch{litmus.X86_64, litmus.AArch64, litmus.RISCV}

func pick[T any](rng *rand.Rand, list []T) T { return list[rng.IntN(len(list))] }

// draw returns a test of all that an architecture has, on addresses in some regions.
func draw(rng *rand.Rand, arch litmus.Arch, threads, ops, variables, regions int) *Test {
	t := &Test{Arch: arch, Threads: make([][]Op, threads), Baseline: rng.IntN(4) == 0}
	f, addresses := FeaturesOf(arch, t.Baseline), make([]uint32, variables)
	for i := range addresses {
		addresses[i] = uint32(rng.IntN(regions)<<20 + 4*rng.IntN(RegionSize/4))
	}
	for i := range ops {
		op := Op{Kind: Kind(rng.IntN(2))}
		if rng.IntN(3) == 0 {
			op.Kind = pick(rng, f.Kinds)
		}
		switch {
		case op.Kind == Fence:
			op.Orders = pick(rng, f.Fences)
		case op.Kind == Delay:
			op.Cycles = uint8(1 + rng.IntN(3))
		default:
			op.Address = pick(rng, addresses)
		}
		if op.Kind < Flush && len(f.Flags[op.Kind]) > 0 && rng.IntN(3) == 0 {
			op.Flags = pick(rng, f.Flags[op.Kind])
		}
		if op.Kind < Flush && rng.IntN(2) == 0 {
			op.Dependency = pick(rng, f.Dependencies)
		}
		t.Threads[i%threads] = append(t.Threads[i%threads], op)
	}
	return t
}

func scriptOf(t testing.TB, test *Test) *script.Script {
	t.Helper()
	s, err := test.Script()
	if err != nil {
		t.Fatalf("%v, in %+v", err, test)
	}
	return s
}

func reread(t testing.TB, test *litmus.Test) *litmus.Program {
	t.Helper()
	parsed, err := litmus.Parse("", []byte(test.String()))
	if err != nil {
		t.Fatalf("%v, in\n%s", err, test)
	}
	p, err := parsed.Resolve()
	if err != nil {
		t.Fatalf("%v, in\n%s", err, test)
	}
	return p
}

func TestTextGivesTheSameScript(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, arch := range archs {
		for i := range 200 {
			ops := 1 + rng.IntN(120)
			if i == 0 {
				ops = MaxOps
			}
			test := draw(rng, arch, 1+rng.IntN(4), ops, 1+rng.IntN(60), 1+rng.IntN(MaxRegions))
			if i%2 == 0 {
				test.Scene = script.Scene{Seed: rng.Uint32(), Skew: rng.IntN(99), Warmup: script.Warmup(i % 3), Stores: make([]uint64, len(test.Threads))}
			}
			want := scriptOf(t, test)
			p := reread(t, want.Program.Test)
			got, err := script.Of(p)
			if err != nil {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(p.Memory, want.Program.Memory) || !reflect.DeepEqual(p.Registers, want.Program.Registers) {
				t.Fatalf("the program differs from its text:\n%s", p.Test)
			}
			for id, thread := range p.Threads {
				for j, step := range thread {
					made := want.Program.Threads[id][j].Instr
					if step.Instr.Form != made.Form || fmt.Sprint(step.Instr.Args) != fmt.Sprint(made.Args) {
						t.Fatalf("%v %v is read back as %v %v", made.Form, made.Args, step.Instr.Form, step.Instr.Args)
					}
				}
			}
			if got.Program = want.Program; !reflect.DeepEqual(got, want) || !reflect.DeepEqual(got.Scene, test.Scene) {
				t.Fatalf("the script differs from that of its text:\n%s", p.Test)
			}
		}
	}
}

func TestLiftUndoesLowering(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, arch := range archs {
		for range 300 {
			s := scriptOf(t, draw(rng, arch, 1+rng.IntN(4), 1+rng.IntN(100), 1+rng.IntN(60), 1+rng.IntN(MaxRegions)))
			lifted, err := Lift(s)
			if err != nil {
				t.Fatal(err)
			}
			// RISC-V's fence for a release may change places with the code of a value.
			again := scriptOf(t, lifted)
			if got, want := again.Program.Test.String(), s.Program.Test.String(); got != want && arch != litmus.RISCV {
				t.Fatalf("got\n%s\nwant\n%s", got, want)
			}
			if !reflect.DeepEqual(again.Trace.Ops, s.Trace.Ops) || len(again.Trace.Deps) != len(s.Trace.Deps) || !reflect.DeepEqual(again.Addresses, s.Addresses) {
				t.Fatalf("got\n%s\nwant\n%s", again.Program.Test, s.Program.Test)
			}
		}
	}
}

func TestLiftsTheExamplesOfBugs(t *testing.T) {
	files, _ := filepath.Glob("../../examples/bugs/*.litmus")
	if len(files) == 0 {
		t.Fatal("there are no examples")
	}
	for _, file := range files {
		test, err := litmus.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		s, err := script.Of(reread(t, test))
		if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		lifted, err := Lift(s)
		if err != nil {
			t.Fatal(err)
		}
		again := scriptOf(t, lifted)
		if len(again.Trace.Ops) != len(s.Trace.Ops) || len(again.Flushes) != len(s.Flushes) || !reflect.DeepEqual(again.Trace.Deps, s.Trace.Deps) {
			t.Errorf("%s became\n%s", file, again.Program.Test)
		}
	}
}

func TestKeepsToTheInstructionsAndRegistersThatItMay(t *testing.T) {
	rv32, err := riscv.ParseISA("rv32ima")
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 3))
	for _, arch := range archs {
		test := draw(rng, arch, 1, MaxOps, 500, MaxRegions)
		test.Baseline = true
		for i := range 100 {
			test.Threads[0][2*i].Kind, test.Threads[0][2*i+1].Flags = Swap, trace.AcquirePC
		}
		used := map[uint8]bool{}
		for step := range scriptOf(t, test).Program.Threads[0].Instructions() {
			in := step.Instr.Clone()
			for r := range in.Regs() {
				used[r.Num] = true
			}
			if to := in.Find(isa.Target); to != nil {
				*to = isa.Ahead(4)
			} else if at := in.Find(isa.Memory); at != nil && at.Name != "" {
				*at = isa.At(0, 0)
			}
			code, err := in.Append(nil)
			if err != nil {
				t.Fatalf("%v: %v", in.Form, err)
			}
			if arch != litmus.RISCV && in.Form.Needs != "" {
				t.Fatalf("%v needs %s", in.Form, in.Form.Needs)
			} else if arch == litmus.RISCV {
				if decoded, ok := rv32.Decode(binary.LittleEndian.Uint32(code)); !ok || len(code) != 4 || rv32.Lacks(decoded) != "" {
					t.Fatalf("%v %v is not in RV32IMA", in.Form, in.Args)
				}
			}
		}
		if all := map[bool]int{true: 16, false: 31}[arch == litmus.X86_64]; all-len(used) < 4 {
			t.Errorf("%v: it uses %d registers", arch, len(used))
		}
	}
}

func TestRefusesWhatItCannotLower(t *testing.T) {
	var scattered []Op
	for i := range uint32(MaxRegions + 1) {
		scattered = append(scattered, Op{Address: i * RegionSize})
	}
	for want, test := range map[string]Test{
		"are for X86_64":     {Arch: litmus.X86, Threads: [][]Op{{}}},
		"1 to 256 threads":   {Arch: litmus.RISCV},
		"at most 8192":       {Arch: litmus.RISCV, Threads: [][]Op{make([]Op, MaxOps+1)}},
		"0x2 is not a mult":  {Arch: litmus.X86_64, Threads: [][]Op{{{Address: 2}}}},
		"0x1000000 is not":   {Arch: litmus.X86_64, Threads: [][]Op{{{Address: MaxAddress}}}},
		"thread 1 uses more": {Arch: litmus.AArch64, Threads: [][]Op{{}, scattered}},
	} {
		if _, err := test.Program(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
