package rv

import (
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/isa/riscv"
)

func TestStoreRecordsWhatItReplaced(t *testing.T) {
	const store, across = 0x00b53023, ramBase + 2*PageSize - 4 // sd a1, 0(a0)
	h := stepping.start(t, Config{ISA: riscv.Everything(64), Choices: DefaultChoices()}, 1<<20)
	write32(h, ramBase, store, store, store, store)
	write32(h, across-4, 1, 2, 3)
	h.Regs[11] = 7
	var c Commit
	for _, step := range [][2]uint64{{across, 3<<32 | 2}, {across - 4, 7<<32 | 1}, {across - 4, 7}} {
		h.Regs[10] = step[0]
		if h.Step(&c); c.Replaced != step[1] {
			t.Errorf("a store to %#x replaced %#x, want %#x", step[0], c.Replaced, step[1])
		}
	}

	config := h.Config()
	config.MisalignedTraps, h.Regs[10] = true, across
	h.Reconfigure(config)
	if h.Step(&c); !c.Trapped || c.Trap.Cause != MisalignedStore {
		t.Errorf("after Reconfigure, got %+v", c)
	}
}

func TestEntries(t *testing.T) {
	const root, next = ramBase, ramBase + PageSize
	h := stepping.start(t, Config{ISA: riscv.Everything(64), Choices: DefaultChoices()}, 1<<20)
	h.SetCSR(riscv.Pmpaddr0, allBits)
	h.SetCSR(riscv.Pmpcfg0, 0x1f)
	h.SetCSR(riscv.Satp, 8<<60|root/PageSize)
	write32(h, root+8, next>>2|riscv.PTEValid)
	if got := h.Entries(1<<30 | 2<<21); !slices.Equal(got, []uint64{root + 8, next + 16}) {
		t.Errorf("got %#x", got)
	}
}
