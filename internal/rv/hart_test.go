package rv

import (
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

var rv64 = Config{ISA: riscv.Everything(64), Choices: DefaultChoices(), Eager: true}

// Registers for the programs below.
const a0, a1, a2 = 10, 11, 12

func encode(mnemonic string, args ...isa.Operand) uint32 {
	code, err := rv64.ISA.Table().Must(mnemonic, args...).Append(nil)
	if err != nil {
		panic(err)
	}
	return uint32(number(code))
}

func addi(r uint8, n int64) uint32 { return encode("addi", riscv.X(r), riscv.X(r), isa.Imm(n)) }
func jump(by int64) uint32         { return encode("j", isa.Ahead(by)) }

func eachEngine(t *testing.T, test func(*testing.T, engine, *Hart)) {
	for _, e := range engines {
		t.Run(string(e), func(t *testing.T) { test(t, e, e.start(t, rv64, 1<<22)) })
	}
}

func TestCodeSeesStoresToItself(t *testing.T) {
	eachEngine(t, func(t *testing.T, e engine, h *Hart) {
		// Each round adds one more to a0 than the last did.
		write32(h, ramBase, encode("sw", riscv.X(a1), isa.At(a2, 4)), 0, encode("add", riscv.X(a1), riscv.X(a1), riscv.X(5)), jump(-12))
		h.Regs[a1], h.Regs[a2], h.Regs[5] = uint64(addi(a0, 1)), ramBase, 1<<20
		if e.run(h, 4*1000); h.Regs[a0] != 1000*1001/2 {
			t.Errorf("the sum is %d", h.Regs[a0])
		}
	})
}

func TestLinkedCodeSeesWrites(t *testing.T) {
	eachEngine(t, func(t *testing.T, e engine, h *Hart) {
		write32(h, ramBase, jump(PageSize))
		write32(h, ramBase+PageSize, addi(a0, 1), jump(-PageSize-4))
		e.run(h, 300)
		write32(h, ramBase+PageSize, addi(a0, 5))
		if e.run(h, 300); h.Regs[a0] != 100+500 {
			t.Errorf("the sum is %d", h.Regs[a0])
		}
	})
}

func TestJumpsFollowAPageThatIsMappedAnew(t *testing.T) {
	eachEngine(t, func(t *testing.T, e engine, h *Hart) {
		const root, middle, leaves, first, second = ramBase + 0x10000, ramBase + 0x11000, ramBase + 0x12000, ramBase + 0x1000, ramBase + 0x2000
		point := func(at, to, flags uint64) { write32(h, at, uint32(to>>2|flags)) }
		point(root, middle, riscv.PTEValid)
		point(middle, leaves, riscv.PTEValid)
		point(leaves, ramBase, 0xcf)
		write32(h, ramBase, jump(PageSize), encode("sfence.vma", riscv.X(a1), riscv.X(0)), jump(-8))
		write32(h, first, addi(a0, 1), jump(-PageSize-4))
		write32(h, second, addi(a0, 5), jump(-PageSize-4))
		h.SetCSR(riscv.Pmpaddr0, allBits)
		h.SetCSR(riscv.Pmpcfg0, riscv.PMPAligned|uint64(everything))
		h.SetCSR(riscv.Satp, 8<<60|root/PageSize)
		h.SetPriv(Supervisor)
		write32(h, ramBase+12, encode("sfence.vma", riscv.X(0), riscv.X(0)), jump(-16))
		for _, fence := range []uint64{4, 12} { // of the page, and of all
			for _, page := range []uint64{first, second, second, first} {
				point(leaves+8, page, 0xcf)
				h.PC, h.Regs[a1] = fence, PageSize
				e.run(h, 2+300)
			}
		}
		if h.Regs[a0] != 2*(100+500+500+100) || h.Exceptions != 0 {
			t.Errorf("the sum is %d, after %d exceptions", h.Regs[a0], h.Exceptions)
		}
	})
}

func TestDeepCallsAndStrayReturns(t *testing.T) {
	eachEngine(t, func(t *testing.T, e engine, h *Hart) {
		write32(h, ramBase, addi(a0, 1), encode("jal", riscv.X(riscv.RA), isa.Ahead(-4)), encode("ret"))
		if e.run(h, 2*100000); h.Regs[a0] != 100000 {
			t.Errorf("there were %d calls", h.Regs[a0])
		}
		h.PC, h.Regs[riscv.RA] = ramBase+8, 0
		h.SetCSR(riscv.Mtvec, ramBase)
		if e.run(h, 100); h.Exceptions != 1 || h.CSRs[riscv.Mcause] != uint64(FetchFault) {
			t.Errorf("a return to 0 gave %d exceptions", h.Exceptions)
		}
	})
}

func TestBreakpoints(t *testing.T) {
	eachEngine(t, func(t *testing.T, _ engine, h *Hart) {
		write32(h, ramBase, addi(a0, 1), addi(a1, 1), jump(-8))
		h.Run(300)
		h.SetBreakpoints(ramBase+4, ramBase+PageSize)
		if stop := h.Run(300); stop != AtBreakpoint || h.Steps != 301 || h.PC != ramBase+4 {
			t.Errorf("stopped for reason %d at %#x after %d steps", stop, h.PC, h.Steps)
		}
	})
}

func TestJournalUndoesARun(t *testing.T) {
	eachEngine(t, func(t *testing.T, e engine, h *Hart) {
		const data = ramBase + 0x10000
		write32(h, ramBase, encode("sd", riscv.X(a0), isa.At(a0, 0)), addi(a0, 1024), jump(-8))
		h.Regs[a0] = data
		e.run(h, 3*10)
		state, before, journal := h.State, slices.Clone(h.memory.Bytes(ramBase, 1<<20)), h.memory.Journal()
		if e.run(h, 3*10); !slices.Equal(journal.Pages(), []uint64{data + 0x2000, data + 0x3000, data + 0x4000}) {
			t.Errorf("the journal has the pages %#x", journal.Pages())
		}
		after := slices.Clone(h.memory.Bytes(ramBase, 1<<20))
		journal.Undo()
		if h.Restore(&state); !slices.Equal(h.memory.Bytes(ramBase, 1<<20), before) {
			t.Error("memory is not as it was")
		}
		if e.run(h, 3*10); !slices.Equal(h.memory.Bytes(ramBase, 1<<20), after) {
			t.Error("the run does not repeat")
		}
	})
}

func TestPMPHoldsToTheWord(t *testing.T) {
	eachEngine(t, func(t *testing.T, e engine, h *Hart) {
		const guarded = ramBase + 0x1100
		write32(h, ramBase, encode("sw", riscv.X(a0), isa.At(a0, 0)), addi(a0, 4), jump(-8), jump(0))
		h.SetCSR(riscv.Mtvec, ramBase+12)
		h.SetCSR(riscv.Pmpaddr0, guarded/4)
		h.SetCSR(riscv.Pmpcfg0, riscv.PMPLocked|riscv.PMPFour|uint64(toRead))
		h.Regs[a0] = guarded - 0x80
		if e.run(h, 1000); h.CSRs[riscv.Mtval] != guarded || h.Exceptions != 1 || h.FirstTrap.Why != PMPForbids {
			t.Errorf("%d exceptions, at %#x: %v", h.Exceptions, h.CSRs[riscv.Mtval], h.FirstTrap.Why)
		}
	})
}

func BenchmarkStep(b *testing.B) {
	h := stepping.start(b, rv64, 1<<20)
	write32(h, ramBase, encode("ld", riscv.X(a1), isa.At(a0, 0)), addi(a1, 1), encode("addw", riscv.X(a2), riscv.X(a2), riscv.X(a1)),
		encode("sd", riscv.X(a1), isa.At(a0, 0)), encode("bne", riscv.X(a1), riscv.X(0), isa.Ahead(-16)))
	h.Regs[a0] = ramBase + PageSize
	var c Commit
	for b.Loop() {
		h.Step(&c)
	}
}

func TestAFailingSCStillNeedsMemory(t *testing.T) {
	eachEngine(t, func(t *testing.T, e engine, h *Hart) {
		write32(h, ramBase, encode("sc.w", riscv.X(a0), riscv.X(a1), isa.At(a2, 0)))
		if e.run(h, 1); h.Exceptions != 1 || h.CSRs[riscv.Mcause] != uint64(StoreFault) {
			t.Errorf("an sc to nothing gave %d exceptions, and the cause %d", h.Exceptions, h.CSRs[riscv.Mcause])
		}
	})
}

// Code that jumps to another page must see each change to that page's PMP entry, the first and the hundredth alike.
func TestPMPStopsTranslatedCode(t *testing.T) {
	const other, handler, count, stay = ramBase + PageSize, ramBase + 2*PageSize, 0x00150513, 0x6f // addi a0, a0, 1; j .
	for _, e := range engines {
		h := e.start(t, Config{ISA: riscv.Everything(64), Choices: DefaultChoices(), Eager: true}, 4*PageSize)
		write32(h, ramBase, 0x0000106f)      // j other
		write32(h, other, count, 0xffdfe06f) // j ramBase
		write32(h, handler, stay)
		h.SetCSR(riscv.Mtvec, handler)
		h.SetCSR(riscv.Pmpaddr0, other>>2|(PageSize/8-1))
		h.SetCSR(riscv.Pmpaddr0+1, allBits)
		for round := range 200 {
			rights, want := uint64(round%2*riscv.PMPRun), uint64(round%2*100)
			h.SetCSR(riscv.Pmpcfg0, (riscv.PMPAligned|riscv.PMPRun)<<8|riscv.PMPAligned|rights)
			h.PC, h.Regs[10] = ramBase, 0
			h.SetPriv(User)
			if e.run(h, 300); h.Regs[10] != want {
				t.Fatalf("%s, round %d: the page ran %d times, want %d", e, round, h.Regs[10], want)
			}
		}
	}
}
