package gen_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/fuzz/gen"
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/fuzz/vet"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

type machine struct {
	name, isa, board string
	peers            prog.Peers
	change           func(*rv.Choices)
}

var machines = []machine{
	{name: "rv64", isa: riscv.Everything(64).String()},
	{name: "rv32", isa: riscv.Everything(32).String()},
	{name: "strict", isa: "rv64imaf", change: func(c *rv.Choices) {
		c.MisalignedTraps, c.AccessedTraps, c.PMPGrain, c.PMPEntries, c.Paging = true, true, 4096, 64, 39
	}},
	{name: "embedded", isa: "rv32emc", change: func(c *rv.Choices) { c.Modes, c.PMPEntries = "MU", 4 }},
	{name: "stranger", isa: "rv64gc", peers: prog.Stranger},
	{name: "trapless", isa: "rv32imc", board: "ram 0 size=64K", peers: prog.Stranger, change: func(c *rv.Choices) {
		c.CSRs = map[riscv.CSR]rv.CSRChoice{riscv.Mtvec: {Absent: true}}
	}},
}

func (m machine) stage(t testing.TB) *vet.Stage {
	config := rv.Config{Choices: rv.DefaultChoices()}
	if m.change != nil {
		m.change(&config.Choices)
	}
	config.ISA, _ = riscv.ParseISA(m.isa)
	layout, err := board.ReadMap("virt")
	if m.board != "" {
		layout, err = board.ParseMap(m.name, m.board)
	}
	check(t, err)
	target, err := prog.NewTarget(config, layout, m.peers)
	check(t, err)
	stage, err := vet.NewStage(target)
	check(t, err)
	return stage
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var shape = gen.Shape{Pieces: 1000, Turns: 2}

const mostSteps = 1 << 20

// Steering would make any program end. So this asks that it has next to nothing to do.
func TestProgramsEndAndReachEverything(t *testing.T) {
	for _, m := range machines {
		t.Run(m.name, func(t *testing.T) {
			stage := m.stage(t)
			coverage := vet.NewCoverage(stage.Target)
			made, kept, programs := 0, 0, uint64(50)
			if m.peers != 0 {
				programs = 15
			}
			for seed := range programs {
				p := gen.Generate(stage.Target, shape, seed)
				fit, r, err := stage.Steer(p, mostSteps, func(*vet.Hazard) {})
				check(t, err)
				made, kept = made+p.Length(), kept+fit.Length()
				coverage.Add(&r.Coverage)
			}
			if kept < made-made/1000 && m.peers == 0 || kept < made-made/10 {
				t.Errorf("only %d lines of %d are kept", kept, made)
			}
			for _, group := range coverage.Groups() {
				if len(group.Never) > 0 && (m.peers == 0 || !stage.Traps) {
					t.Errorf("%s never reached: %v", group.Name, group.Never)
				}
			}
		})
	}
}

func TestASeedGivesOneProgram(t *testing.T) {
	one, other := machines[0].stage(t).Target, machines[0].stage(t).Target
	p := gen.Generate(one, shape, 7)
	if q := gen.Generate(other, shape, 7); !slices.Equal(p.Lines, q.Lines) || !slices.Equal(p.Data, q.Data) {
		t.Error("one seed gave two programs")
	}
	if slices.Equal(p.Lines, gen.Generate(one, shape, 8).Lines) {
		t.Error("two seeds gave one program")
	}
}

func TestGNUAssemblesTheSameBytes(t *testing.T) {
	if _, err := exec.LookPath("riscv64-unknown-elf-gcc"); err != nil {
		t.Skip("riscv64-unknown-elf-gcc is not installed")
	}
	dir := t.TempDir()
	for _, m := range machines {
		target := m.stage(t).Target
		for seed := range uint64(1) {
			p := gen.Generate(target, shape, seed)
			image, err := p.Assemble()
			check(t, err)
			source := p.Source()
			check(t, os.WriteFile(filepath.Join(dir, "FILE.s"), []byte(source), 0o666))
			command, _, _ := strings.Cut(source[len("# "):], "\n")
			build := exec.Command("sh", "-c", command+" && riscv64-unknown-elf-objcopy -O binary a.out a.bin")
			build.Dir = dir
			if output, err := build.CombinedOutput(); err != nil || len(output) > 0 {
				t.Fatalf("%s, seed %d: %v\n%.1000s", m.name, seed, err, output)
			}
			theirs, err := os.ReadFile(filepath.Join(dir, "a.bin"))
			check(t, err)
			for i, start := range image.Starts[:len(p.Lines)] {
				if end := image.Starts[i+1]; !bytes.Equal(theirs[start:end], image.Bytes[start:end]) {
					t.Fatalf("%s, seed %d: %+v is %x, and GNU as gives %x", m.name, seed, p.Lines[i], image.Bytes[start:end], theirs[start:end])
				}
			}
			if !bytes.Equal(theirs, image.Bytes) {
				t.Fatalf("%s, seed %d: the ending or the data differs", m.name, seed)
			}
		}
	}
}
