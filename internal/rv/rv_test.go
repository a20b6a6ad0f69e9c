package rv

import (
	"debug/elf"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/isa/riscv"
)

const ramBase = 0x8000_0000

// noDevices is a bus on which every access faults.
type noDevices struct{}

func (noDevices) Load(uint64, int) (uint64, bool) { return 0, false }
func (noDevices) Store(uint64, int, uint64) bool  { return false }
func (noDevices) Time() uint64                    { return 0 }

// An engine is one of the three ways to run.
type engine string

const (
	stepping     engine = "step"
	interpreting engine = "interpreter"
	compiling    engine = "jit"
)

var engines = []engine{stepping, interpreting, compiling}

func (e engine) start(t testing.TB, config Config, size uint64) *Hart {
	memory, err := NewMemory(Region{Base: ramBase, Size: size})
	if err != nil {
		t.Fatal(err)
	}
	config.Interpret = e != compiling
	h := New(config, memory, noDevices{})
	if e == compiling && !h.Compiles() {
		t.Skip("this host has no JIT")
	}
	h.PC = ramBase
	return h
}

// run takes n steps, and goes on through wfi.
func (e engine) run(h *Hart, n uint64) {
	var c Commit
	for end := h.Steps + n; h.Steps < end; {
		if e == stepping {
			h.Step(&c)
		} else {
			h.Run(end - h.Steps)
		}
	}
}

func write32(h *Hart, address uint64, words ...uint32) {
	for i, w := range words {
		h.memory.Write(address+4*uint64(i), binary.LittleEndian.AppendUint32(nil, w))
	}
}

// TestRISCVTests runs the programs of riscv-tests that are in the folder $RISCV_TESTS.
func TestRISCVTests(t *testing.T) {
	folder := os.Getenv("RISCV_TESTS")
	if folder == "" {
		t.Skip("set RISCV_TESTS to the isa folder of a built riscv-tests")
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "rv*-[pv]-*"))
	if len(paths) == 0 {
		t.Fatal("no tests in", folder)
	}
	for _, path := range paths {
		for _, e := range engines {
			t.Run(filepath.Base(path)+"/"+string(e), func(t *testing.T) {
				if result := e.runToHost(t, path); result != 1 {
					t.Errorf("tohost is %#x", result)
				}
			})
		}
	}
}

// runToHost returns the first value that a program stores to tohost.
func (e engine) runToHost(t *testing.T, path string) (result uint64) {
	file, err := elf.Open(path)
	if err != nil {
		t.Skip(err)
	}
	defer file.Close()
	config := Config{ISA: riscv.Everything(32 * int(file.Class)), Choices: DefaultChoices(), Eager: true}
	h := e.start(t, config, 1<<20)
	for _, p := range file.Progs {
		if data, _ := io.ReadAll(p.Open()); p.Type == elf.PT_LOAD && !h.memory.Write(p.Paddr, data) {
			t.Fatalf("no memory at %#x", p.Paddr)
		}
	}
	symbols, _ := file.Symbols()
	toHost := symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "tohost" })].Value
	h.memory.Watch(toHost, 4, func() { result = number(h.memory.Bytes(toHost, 4)) })
	for result == 0 && h.Steps < 1e7 {
		e.run(h, 5000)
	}
	return result
}
