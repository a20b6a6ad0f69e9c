package rv

import (
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/isa/riscv"
)

func TestOnMarkComesBeforeTheWrite(t *testing.T) {
	const nop, root, entry = 0x13, ramBase + PageSize, ramBase + PageSize + 8*(ramBase>>30)
	h := stepping.start(t, Config{ISA: riscv.Everything(64), Choices: DefaultChoices()}, 1<<20)
	write32(h, ramBase, nop, nop)
	write32(h, entry, ramBase>>2|0xf)
	h.SetCSR(riscv.Pmpaddr0, allBits)
	h.SetCSR(riscv.Pmpcfg0, 0x1f)
	h.SetCSR(riscv.Satp, 8<<60|root/PageSize)
	h.SetPriv(Supervisor)
	var seen []uint64
	h.OnMark = func(at uint64) { seen = append(seen, at, uint64(h.memory.Bytes(at, 1)[0])) }
	h.Run(2)
	if !slices.Equal(seen, []uint64{entry, 0xf}) {
		t.Errorf("got %#x", seen)
	}
}

func TestIllegalGivesZero(t *testing.T) {
	const illegal = 0xffffffff
	for zero, want := range map[bool]uint64{false: illegal, true: 0} {
		config := Config{ISA: riscv.Everything(64), Choices: DefaultChoices()}
		config.IllegalGivesZero = zero
		h := stepping.start(t, config, 1<<20)
		write32(h, ramBase, illegal)
		if h.Run(1); h.CSRs[riscv.Mtval] != want {
			t.Errorf("mtval is %#x, want %#x", h.CSRs[riscv.Mtval], want)
		}
	}
}
