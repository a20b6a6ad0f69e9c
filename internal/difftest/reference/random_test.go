package reference

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/difftest/loader"
	"github.com/concord-verify/concord/internal/fuzz/gen"
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

const (
	ramBase, ramSize = 0x8000_0000, 256 << 10
	randomBoard      = "ram 0x80000000 size=256K\nhalt 0x6b"
)

// TestRandomHosts runs random programs on a plain hart, as the core of a host that
// skips, interrupts and changes the library at random. They must agree at every step.
func TestRandomHosts(t *testing.T) {
	choices := rv.DefaultChoices()
	for _, layout := range []string{"nju32e", "nju32+mcause+mstatus+satp", "nju64", "nutshell", "xs", "xs+fcsr"} {
		t.Run(layout, func(t *testing.T) {
			config := Config{Layout: layout, Choices: &choices, Board: randomBoard}
			path := writeLibrary(t, runtime.GOARCH, config)
			for seed := range uint64(4) {
				h := newHost(t, path, config, seed)
				h.run()
				h.library.Close()
			}
		})
	}
}

type host struct {
	*testing.T
	*rand.Rand
	seed    uint64
	layout  *difftest.Layout
	hart    *rv.Hart
	library *loader.Library
	find    map[string]loader.Function
	used    int            // bytes of the buffer
	expects map[int][]byte // by their offsets in it
}

func (h *host) Load(uint64, int) (uint64, bool) { return h.Uint64N(8) / 7, true }
func (h *host) Store(uint64, int, uint64) bool  { return true }
func (h *host) Time() uint64                    { return h.hart.Steps }

func newHost(t *testing.T, path string, config Config, seed uint64) *host {
	h := &host{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed, find: map[string]loader.Function{}, expects: map[int][]byte{}}
	var err error
	h.layout, err = difftest.ParseLayout(config.Layout)
	check(t, err)
	hart, err := config.hart(h.layout)
	check(t, err)
	m, err := board.ParseMap("board", randomBoard)
	check(t, err)
	target, err := prog.NewTarget(hart, m, 0)
	check(t, err)
	image, err := gen.Generate(target, gen.Shape{Pieces: 400, Turns: 40}, seed).Assemble()
	check(t, err)
	memory, err := rv.NewMemory(rv.Region{Base: ramBase, Size: ramSize})
	check(t, err)
	h.hart = rv.New(hart, memory, h)
	h.hart.PC, h.hart.Follows = ramBase, true

	h.library, err = loader.Open(t.Context(), path, time.Minute)
	check(t, err)
	for _, name := range []string{"init", "memcpy", "regcpy", "csrcpy", "exec", "raise_intr"} {
		h.find[name], err = h.library.Find("difftest_" + name)
		check(t, err)
	}
	h.call("init")
	h.write(ramBase, image.Bytes)
	h.call("regcpy", h.give(h.block()), difftest.ToLibrary)
	return h
}

func (h *host) call(name string, args ...uint64) { h.library.Call(h.find[name], args...) }

// give returns the library's address of a copy of some data.
func (h *host) give(data []byte) uint64 {
	at := h.used
	h.used += (copy(h.library.Buffer()[at:], data) + 7) &^ 7
	return h.library.Address(at)
}

// expect returns the address of room, in which a call must leave some data.
func (h *host) expect(data []byte) uint64 {
	h.expects[h.used] = bytes.Clone(data)
	return h.give(make([]byte, len(data)))
}

func (h *host) flush() {
	_, err := h.library.Run()
	check(h.T, err)
	for at := 0; at < h.used; at += 8 {
		for i, want := range h.expects[at] {
			if got := h.library.Buffer()[at+i]; got != want {
				h.Fatalf("seed %d, before step %d: byte %d of %d is %#x, want %#x", h.seed, h.hart.Steps, i, len(h.expects[at]), got, want)
			}
		}
	}
	h.used = 0
	clear(h.expects)
}

func (h *host) block() []byte {
	block := make([]byte, h.layout.Size)
	h.layout.Encode(block, h.hart, 0)
	return block
}

func (h *host) write(address uint64, data []byte) {
	h.hart.Memory().Write(address, data)
	h.call("memcpy", address, h.give(data), uint64(len(data)), difftest.ToLibrary)
}

func (h *host) run() {
	var c rv.Commit
	var before rv.State
	for step, calm := 0, 0; step < 40_000 && c.Stop != rv.Halted; step++ {
		if calm--; calm < 0 {
			calm = h.IntN(10 << h.IntN(11))
			h.disturb()
		}
		// Software may count on no translation being stale only after a fence, and a library flushes when it likes.
		if c.Store.Size != 0 {
			before = h.hart.State
			h.hart.Restore(&before)
		}
		h.hart.Step(&c)
		switch {
		case c.Stop == rv.Halted:
			continue
		case c.Load.Device || c.Store.Device:
			h.hart.Steps--
			if c.ChangedCSRs || c.Word&0x7f == 0x2f { // a block cannot tell all that such a step does
				h.flush()
				return
			}
			h.call("regcpy", h.give(h.block()), difftest.ToLibrary)
		default:
			h.call("exec", 1)
		}
		if h.call("regcpy", h.expect(h.block()), difftest.FromLibrary); h.used > 1<<20 || h.library.Pending() > 3000 {
			h.flush()
		}
	}
	h.call("memcpy", ramBase, h.expect(h.hart.Memory().Bytes(ramBase, ramSize)), ramSize, difftest.FromLibrary)
	h.flush()
}

// disturb changes the state in one of the ways that hosts have.
func (h *host) disturb() {
	switch h.IntN(4) {
	case 0:
		if h.hart.Enabled(rv.MachineTimer) || h.hart.CSRs[riscv.Mtvec] != 0 && h.IntN(4) == 0 {
			h.hart.Interrupt(rv.MachineTimer, new(rv.Commit))
			h.call("raise_intr", rv.MachineTimer.Encode(h.layout.XLEN))
		}
	case 1:
		h.write(ramBase+ramSize/4+h.Uint64N(prog.ArenaPages*prog.PageSize-8), binary.LittleEndian.AppendUint64(nil, h.Uint64()))
	case 2:
		h.hart.SetReg(uint8(h.IntN(h.layout.Registers())), h.Uint64N(2)*(0x1000_0000+h.Uint64N(64)))
		h.call("regcpy", h.give(h.block()), difftest.ToLibrary)
	case 3:
		var words []byte
		for c := range riscv.CSR(riscv.CSRs) {
			value, _ := h.hart.CSR(c)
			words = binary.LittleEndian.AppendUint64(words, value)
		}
		h.call("csrcpy", h.expect(words), difftest.FromLibrary)
	}
}
