package rv

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

var fuzzedSteps = flag.Uint64("steps", 4e6, "how many random instructions the engines must agree on")

// The memory of a random program.
const (
	handlerAt = ramBase
	codeAt    = ramBase + 0x1000
	codeSize  = 0x2000
	dataAt    = codeAt + codeSize
	tablesAt  = ramBase + 0x10000
	fuzzSize  = 0x14000
)

// TestEnginesAgree runs random code in every mode, by Step and by each of the
// faster engines. It may change itself, its mode and its CSRs.
func TestEnginesAgree(t *testing.T) {
	for _, e := range engines[1:] {
		t.Run(string(e), func(t *testing.T) {
			var steps, exceptions uint64
			for seed := uint64(0); steps < *fuzzedSteps && !t.Failed(); seed++ {
				f := newFuzz(t, e, seed)
				for range 20 {
					f.program(t)
					steps, exceptions = steps+f.plain.Steps, exceptions+f.plain.Exceptions
				}
			}
			if t.Logf("%d steps, %d exceptions", steps, exceptions); exceptions > steps/5 {
				t.Error("the programs do little but trap")
			}
		})
	}
}

type fuzz struct {
	*rand.Rand
	seed        uint64
	engine      engine
	plain, fast *Hart
	priv        Priv // the mode that the pages are for
	patterns    []riscv.Pattern
}

func newFuzz(t *testing.T, e engine, seed uint64) *fuzz {
	f := &fuzz{Rand: rand.New(rand.NewPCG(seed, 1)), seed: seed, engine: e}
	config := Config{ISA: riscv.Everything(64 >> (seed % 2)), Choices: DefaultChoices()}
	if f.IntN(4) == 0 {
		config.ISA = config.ISA.Without(riscv.C)
	}
	config.MisalignedTraps, config.Eager, config.PMPOpen = f.IntN(4) == 0, f.IntN(8) != 0, true
	f.plain, f.fast = stepping.start(t, config, fuzzSize), e.start(t, config, fuzzSize)
	f.patterns = config.ISA.Patterns()
	return f
}

func (f *fuzz) both(do func(*Hart)) {
	do(f.plain)
	do(f.fast)
}

// program runs a new program in bursts, with new values in the registers for each.
func (f *fuzz) program(t *testing.T) {
	image := f.image()
	f.both(func(h *Hart) {
		h.Reset(codeAt)
		h.flushPages()
		h.memory.Write(ramBase, image)
	})
	for burst := 0; burst < 200; burst++ {
		f.shake()
		from, n := f.plain.PC, 1+f.Uint64N(400)
		stepping.run(f.plain, n)
		f.engine.run(f.fast, n)
		if difference := differ(f.plain, f.fast); difference != "" {
			t.Fatalf("seed %d, %d steps from %#x: %s\n%s", f.seed, n, from, difference, listing(f.plain, from))
		}
	}
	if !bytes.Equal(f.plain.memory.Bytes(ramBase, fuzzSize), f.fast.memory.Bytes(ramBase, fuzzSize)) {
		t.Fatalf("seed %d: memory differs", f.seed)
	}
}

func differ(a, b *Hart) string {
	for r, name := range riscv.RegisterNames {
		if a.Regs[r] != b.Regs[r] {
			return fmt.Sprintf("%s is %#x, want %#x", name, b.Regs[r], a.Regs[r])
		}
	}
	if [riscv.Pmpaddr0 + 16]uint64(a.CSRs[:]) != [riscv.Pmpaddr0 + 16]uint64(b.CSRs[:]) {
		for c := range riscv.CSR(riscv.CSRs) {
			if a.CSRs[c] != b.CSRs[c] {
				return fmt.Sprintf("%s is %#x, want %#x", c, b.CSRs[c], a.CSRs[c])
			}
		}
	}
	rest := func(h *Hart) [5]uint64 { return [...]uint64{h.PC, uint64(h.Priv), h.Reserved, h.Steps, h.Exceptions} }
	if rest(a) != rest(b) {
		return fmt.Sprintf("pc, mode, reservation and counts are %#x, want %#x", rest(b), rest(a))
	}
	return ""
}

func listing(h *Hart, pc uint64) (text string) {
	for range 40 {
		word := uint32(number(h.memory.Bytes(pc, 4)))
		text += fmt.Sprintf("%x: %s\n", pc, h.config.ISA.Disassemble(word, nil))
		pc += uint64(riscv.Length(word))
	}
	return text
}

// image returns a trap handler, code, data and page tables.
func (f *fuzz) image() []byte {
	table, t6 := f.plain.config.ISA.Table(), riscv.X(31)
	var image []byte
	for _, in := range []isa.Instr{ // goes on at the next word, or else somewhere in the code
		table.Must("csrrs", t6, isa.Imm(int64(riscv.Mepc)), riscv.X(0)),
		table.Must("addi", t6, t6, isa.Imm(4-(codeAt-ramBase)/2)),
		table.Must("addi", t6, t6, isa.Imm(-(codeAt-ramBase)/2)),
		table.Must("slli", t6, t6, isa.Imm(int64(f.plain.config.ISA.XLEN-13))),
		table.Must("srli", t6, t6, isa.Imm(int64(f.plain.config.ISA.XLEN-13))),
		table.Must("auipc", riscv.X(30), isa.Imm(1)),
		table.Must("add", t6, t6, riscv.X(30)),
		table.Must("addi", t6, t6, isa.Imm(-20)),
		table.Must("csrrw", riscv.X(0), isa.Imm(int64(riscv.Mepc)), t6),
		table.Must("mret"),
	} {
		image, _ = in.Append(image)
	}
	image = append(image, make([]byte, codeAt-ramBase-len(image))...)

	// A few rows at a time meet each other more often.
	some := make([]riscv.Pattern, 10+f.IntN(200))
	for i := range some {
		some[i] = f.patterns[f.IntN(len(f.patterns))]
	}
	for len(image) < dataAt-ramBase {
		if image = f.appendInstruction(image, some[f.IntN(len(some))]); len(image)%4 != 0 && f.IntN(16) != 0 {
			image = append(image, 1, 0) // c.nop, so that most jumps meet an instruction
		}
	}
	for image = image[:dataAt-ramBase]; len(image) < tablesAt-ramBase; {
		image = binary.LittleEndian.AppendUint64(image, f.value())
	}
	return append(image, f.pageTables()...)
}

// pointers are the registers that hold addresses, of which some have host registers.
var pointers = []uint8{1, 2, 5, 8, 9, 17}

func (f *fuzz) appendInstruction(code []byte, p riscv.Pattern) []byte {
	set := f.plain.config.ISA
	for try := 0; ; try++ {
		word := p.Match | f.Uint32()&^p.Mask
		if source := uint64(31) << (15 + 5*f.IntN(2)); f.IntN(4) == 0 && uint32(source)&p.Mask == 0 {
			word = uint32(withField(uint64(word), source, uint64(word>>7))) // the destination is a source too
		}
		in, ok := set.Decode(word)
		if try < 50 && (!ok || !f.tame(in)) {
			continue
		}
		if ok && in.Form.Encoding != nil {
			code, _ = in.Append(code)
			return code
		}
		return binary.LittleEndian.AppendUint32(code, word)[:len(code)+riscv.Length(word)]
	}
}

// tame keeps jumps short, and reports whether pointers are likely to stay valid.
func (f *fuzz) tame(in isa.Instr) bool {
	if to := in.Find(isa.Target); to != nil {
		to.Value = 4*f.Int64N(25) - 20 + 2*(f.Int64N(30)/29)
	}
	if len(in.Args) == 3 && in.Form.Needs == riscv.Zicsr {
		csrs := []riscv.CSR{riscv.Fflags, riscv.Frm, riscv.Fcsr, riscv.Sstatus, riscv.Instret, riscv.Mscratch, riscv.Minstret}
		in.Args[1].Value = int64(csrs[f.IntN(len(csrs))])
	}
	if at := in.Find(isa.Memory); at != nil {
		if f.IntN(4) != 0 {
			at.Value &^= 7
		}
		return slices.Contains(pointers, at.Reg.Num)
	}
	return len(in.Args) == 0 || !slices.Contains(pointers, in.Args[0].Reg.Num) || f.IntN(8) == 0
}

// pageTables maps the code to itself and shuffles the data, for S-mode or for U-mode.
func (f *fuzz) pageTables() []byte {
	tables, size := make([]byte, fuzzSize-(tablesAt-ramBase)), f.plain.config.ISA.XLEN/8
	set := func(table, index int, address, flags uint64) {
		putNumber(tables[table*PageSize+index*size:][:size], address>>2|flags)
	}
	if size == 4 {
		set(0, ramBase>>22, tablesAt+2*PageSize, riscv.PTEValid)
	} else {
		set(0, ramBase>>30, tablesAt+PageSize, riscv.PTEValid)
		set(1, 0, tablesAt+2*PageSize, riscv.PTEValid)
	}
	f.priv = Priv(f.IntN(2))
	user := uint64(Supervisor-f.priv) * riscv.PTEUser
	for page := 1; page < (tablesAt-ramBase)/PageSize; page++ {
		address, flags := uint64(ramBase+page*PageSize), riscv.PTEValid|uint64(everything)<<1|user
		if address >= dataAt {
			address = dataAt + f.Uint64N((tablesAt-dataAt)/PageSize)*PageSize
			if f.IntN(8) == 0 {
				flags = f.Uint64N(0x100)
			}
		}
		set(2, page, address, flags)
	}
	return tables
}

// shake gives the harts new registers, a new place and a new mode.
func (f *fuzz) shake() {
	for r := range uint8(64) {
		v := f.value()
		if slices.Contains(pointers, r) {
			if v = dataAt + 0x800 + f.Uint64N(tablesAt-dataAt-0x1000)&^7; r == 1 || f.IntN(200) == 0 {
				v = codeAt + f.Uint64N(codeSize)&^3
			}
		}
		f.both(func(h *Hart) { h.SetReg(r, v) })
	}
	fcsr, pc := f.Uint64N(5)<<frmShift*f.Uint64N(2), codeAt+f.Uint64N(codeSize/64)*64
	status := withField(riscv.StatusFS|f.Uint64()&(riscv.StatusSUM|riscv.StatusMXR), riscv.StatusFS, 3-f.Uint64N(4)*uint64(f.IntN(16)/15))
	priv, satp := f.priv, uint64(tablesAt/PageSize|1<<(f.plain.config.ISA.XLEN-1))
	if f.IntN(3) == 0 {
		priv = Machine
	} else if f.IntN(20) == 0 {
		satp = 0
	}
	f.both(func(h *Hart) {
		h.PC = pc
		h.SetCSR(riscv.Mtvec, handlerAt)
		h.SetCSR(riscv.Mcounteren, allBits)
		h.SetCSR(riscv.Fcsr, fcsr)
		h.SetCSR(riscv.Mstatus, status)
		h.SetCSR(riscv.Satp, satp)
		h.SetPriv(priv)
	})
}

// value returns bits that are often at an edge, as an integer or as a float of either size.
func (f *fuzz) value() uint64 {
	edge := uint64(1) << f.IntN(64)
	floats := []float64{0, 1, 0.5, 1.5, 3, 1 << 31, 1 << 32, 1 << 63, 1 << 64, 0x1p-126, 0x1p-1022, math.MaxFloat32, math.MaxFloat64,
		math.Inf(1), math.NaN(), f.NormFloat64(), f.NormFloat64() * 1e9}
	x, nudge := floats[f.IntN(len(floats))]*float64(1-2*f.IntN(2)), f.Uint64N(3)*f.Uint64N(2)-f.Uint64N(2)
	double, single := math.Float64bits(x)+nudge, riscv.Box|uint64(math.Float32bits(float32(x))+uint32(nudge))
	return []uint64{0, allBits, edge, -edge, edge - 1, f.Uint64N(70), f.Uint64(), uint64(int32(f.Uint32())), riscv.Box | f.Uint64(),
		double, double, double, single, single, single, single}[f.IntN(16)]
}
