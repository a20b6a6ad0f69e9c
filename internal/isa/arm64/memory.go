package arm64

import (
	"errors"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
)

// An accessSize is one of the four sizes of a single access.
type accessSize struct {
	log    int    // log2 of the bytes
	suffix string // what it adds to a mnemonic
	*width        // the registers that carry it
}

func (s accessSize) field() op { return op(s.log) << 30 }
func (s accessSize) span() int { return 1 << s.log }

func (s accessSize) one(mode sem.Mode) transfer { return transfer{s.span(), 1, mode} }
func (s accessSize) two(mode sem.Mode) transfer { return transfer{s.span(), 2, mode} }

func addAccesses(t *isa.Table) {
	for _, size := range []accessSize{{2, "", w32}, {3, "", w64}, {0, "B", w32}, {1, "H", w32}} {
		addSingles(t, size)
		addOrdered(t, size)
		addAtomics(t, size)
		if size.suffix == "" {
			addPairs(t, size)
			addOrderedPairs(t, size)
		}
	}
	hints := map[string]uint32{}
	for kind, name := range map[uint32]string{0: "PLD", 2: "PST"} {
		for level, cache := range []string{"L1", "L2", "L3"} {
			hints[name+cache+"KEEP"] = kind<<3 | uint32(level)<<1
			hints[name+cache+"STRM"] = kind<<3 | uint32(level)<<1 | 1
		}
	}
	t.Add("PRFM", op(0xf9800000), isa.Keywords("prfop", hints, 0), scaled(3)).Means(isa.Nothing)
}

func addSingles(t *isa.Table, size accessSize) {
	offset, index := scaled(size.log), indexed(size.log)
	single := func(verb, suffix string, opc op, rt *isa.Slot, meaning isa.Meaning) {
		add := func(name string, e isa.Encoding, address *isa.Slot) {
			t.Add(name, e, rt, address).Access(size.span()).Means(meaning)
		}
		name, code := verb+"R"+suffix, size.field()|0x38000000|opc<<22
		add(name, code|1<<24, offset)
		add(name, code, unscaled)
		add(name, code|0x200800, index)
		add(name, predictable{code | 0xc00, baseIsNotData}, preIndexed)
		add(name, predictable{code | 0x400, baseIsNotData}, postIndexed)
		add(verb+"UR"+suffix, code, unscaled)
	}
	single("ST", size.suffix, 0, size.d, size.one(0).stores())
	single("LD", size.suffix, 1, size.d, size.one(0).loads())
	switch size.log {
	case 0, 1:
		single("LD", "S"+size.suffix, 3, w32.d, size.one(0).loadsSigned())
		single("LD", "S"+size.suffix, 2, w64.d, size.one(0).loadsSigned())
	case 2:
		single("LD", "SW", 2, w64.d, size.one(0).loadsSigned())
	}
}

func addOrdered(t *isa.Table, size accessSize) {
	add := func(name string, code op, address *isa.Slot) *isa.Form {
		return t.Add(name+size.suffix, size.field()|code, size.d, address).Access(size.span())
	}
	add("LDAR", 0x08dffc00, baseOnly).Means(size.one(sem.Acquire).loads())
	add("STLR", 0x089ffc00, baseOnly).Means(size.one(sem.Release).stores())
	// These two order only within regions that the system may not have set up.
	add("LDLAR", 0x08df7c00, baseOnly).Need(LOR).Means(size.one(0).loads())
	add("STLLR", 0x089f7c00, baseOnly).Need(LOR).Means(size.one(0).stores())
	add("LDAPR", 0x38bfc000, baseOnly).Need(LRCPC).Means(size.one(sem.AcquirePC).loads())
	add("LDAPUR", 0x19400000, unscaled).Need(LRCPC2).Means(size.one(sem.AcquirePC).loads())
	add("STLUR", 0x19000000, unscaled).Need(LRCPC2).Means(size.one(sem.Release).stores())
	add("LDXR", 0x085f7c00, baseOnly).With(isa.Exclusive).Means(size.one(sem.Exclusive).loads())
	add("LDAXR", 0x085ffc00, baseOnly).With(isa.Exclusive).Means(size.one(sem.Exclusive | sem.Acquire).loads())
	exclusive := func(name string, code op, mode sem.Mode) {
		t.Add(name+size.suffix, predictable{size.field() | code, statusIsApart}, w32.m, size.d, baseOnly).
			Access(size.span()).With(isa.Exclusive).Means(size.one(mode).storesExclusively())
	}
	exclusive("STXR", 0x08007c00, 0)
	exclusive("STLXR", 0x0800fc00, sem.Release)
}

// orderings names the suffixes of atomics by their acquire and release bits.
var orderings = [...]struct {
	suffix           string
	acquire, release op
	mode             sem.Mode
}{{"", 0, 0, 0}, {"A", 1, 0, sem.Acquire}, {"L", 0, 1, sem.Release}, {"AL", 1, 1, sem.Acquire | sem.Release}}

// operations lists what LDADD and its like do, by their encoding.
var operations = [...]struct {
	name string
	op   sem.Op
}{
	{"ADD", sem.Add}, {"CLR", sem.AndNot}, {"EOR", sem.Xor}, {"SET", sem.Or},
	{"SMAX", sem.Max}, {"SMIN", sem.Min}, {"UMAX", sem.MaxU}, {"UMIN", sem.MinU},
}

func addAtomics(t *isa.Table, size accessSize) {
	for _, order := range orderings {
		add := func(name string, code op, slots ...*isa.Slot) *isa.Form {
			return t.Add(name+order.suffix+size.suffix, size.field()|code, slots...).Access(size.span()).Need(LSE)
		}
		access := size.one(order.mode)
		add("CAS", 0x08a07c00|order.acquire<<22|order.release<<15, size.m, size.d, baseOnly).Means(access.comparesAndSwaps())
		code := 0x38200000 | order.acquire<<23 | order.release<<22
		add("SWP", code|8<<12, size.m, size.d, baseOnly).Means(access.updates(sem.Second))
		for i, row := range operations {
			meaning := access.updates(row.op)
			add("LD"+row.name, code|op(i)<<12, size.m, size.d, baseOnly).Means(meaning)
			if order.acquire == 0 {
				add("ST"+row.name, code|op(i)<<12|zrD, size.m, baseOnly).Means(meaning)
			}
		}
	}
}

func addPairs(t *isa.Table, size accessSize) {
	const load op = 1 << 22
	offset, pre, post := paired(isa.Offset, size.log), paired(isa.PreIndex, size.log), paired(isa.PostIndex, size.log)
	add := func(name string, code op, w *width, address *isa.Slot, meaning isa.Meaning) {
		check := baseIsNotData
		if code&load != 0 {
			check = loadsTwo
		}
		t.Add(name, predictable{0x28000000 | code, check}, w.d, w.a, address).Access(2 * size.span()).Means(meaning)
	}
	pair := func(name string, code op, w *width, meaning isa.Meaning) {
		add(name, code|2<<23, w, offset, meaning)
		add(name, code|3<<23, w, pre, meaning)
		add(name, code|1<<23, w, post, meaning)
	}
	pair("STP", size.sf, size.width, size.two(0).stores())
	pair("LDP", size.sf|load, size.width, size.two(0).loads())
	add("STNP", size.sf, size.width, offset, size.two(sem.NonTemporal).stores())
	add("LDNP", size.sf|load, size.width, offset, size.two(sem.NonTemporal).loads())
	if size.width == w32 {
		pair("LDPSW", 1<<30|load, w64, size.two(0).loadsSigned())
	}
}

func addOrderedPairs(t *isa.Table, size accessSize) {
	span := 2 * size.span()
	add := func(name string, code op, check func([]isa.Operand) error, slots ...*isa.Slot) *isa.Form {
		return t.Add(name, predictable{code, check}, slots...).Access(span)
	}
	exclusive := func(load, store string, code op, acquire, release sem.Mode) {
		add(load, size.field()|0x087f0000|code, loadsTwo, size.d, size.a, baseOnly).
			With(isa.Exclusive).Means(size.two(sem.Exclusive | acquire).loads())
		add(store, size.field()|0x08200000|code, statusIsApart, w32.m, size.d, size.a, baseOnly).
			With(isa.Exclusive).Means(size.two(release).storesExclusively())
	}
	exclusive("LDXP", "STXP", 0, 0, 0)
	exclusive("LDAXP", "STLXP", 1<<15, sem.Acquire, sem.Release)
	loads, stores := size.two(sem.AcquirePC|sem.Ordered).loads(), size.two(sem.Release|sem.Ordered).stores()
	add("LDIAPP", size.field()|0x19401800, loadsTwo, size.d, size.m, baseOnly).Need(LRCPC3).Means(loads)
	add("LDIAPP", size.field()|0x19400800, loadsTwo, size.d, size.m, fixedOffset(isa.PostIndex, span)).Need(LRCPC3).Means(loads)
	add("STILP", size.field()|0x19001800, baseIsNotData, size.d, size.m, baseOnly).Need(LRCPC3).Means(stores)
	add("STILP", size.field()|0x19000800, baseIsNotData, size.d, size.m, fixedOffset(isa.PreIndex, -span)).Need(LRCPC3).Means(stores)
	if size.width == w64 {
		add("LDAP", 0xd9405800, loadsTwo, size.d, size.m, baseOnly).Need(LSCP).Means(size.two(sem.Acquire).loads())
		add("STLP", 0xd9005800, baseIsNotData, size.d, size.m, baseOnly).Need(LSCP).Means(size.two(sem.Release).stores())
	}
	for _, order := range orderings {
		code := size.sf>>1 | 0x08207c00 | order.acquire<<22 | order.release<<15
		add("CASP"+order.suffix, code, evenOddPairs, size.m, size.implied(), size.d, size.implied(), baseOnly).
			Need(LSE).Means(size.two(order.mode).comparesAndSwaps())
	}
}

// predictable is an opcode with a rule on its registers. Where the rule is
// broken, the architecture lets a CPU do almost anything, so no outcome
// could be held against it.
type predictable struct {
	code  op
	check func([]isa.Operand) error
}

func (p predictable) Append(code []byte, in isa.Instr) ([]byte, error) {
	if err := p.check(in.Args); err != nil {
		return code, err
	}
	return p.code.Append(code, in)
}

func baseIsNotData(args []isa.Operand) error {
	address := args[len(args)-1]
	for _, data := range args[:len(args)-1] {
		if address.Mode != isa.Offset && data.Reg.Num == address.Reg.Num {
			return errors.New("it is unpredictable to write back to a register that is also transferred")
		}
	}
	return nil
}

func loadsTwo(args []isa.Operand) error {
	if args[0].Reg.Num == args[1].Reg.Num {
		return errors.New("it is unpredictable to load one register twice")
	}
	return baseIsNotData(args)
}

func statusIsApart(args []isa.Operand) error {
	for _, other := range args[1:] {
		if other.Reg.Num == args[0].Reg.Num {
			return errors.New("it is unpredictable to use the status register for data or the address")
		}
	}
	return nil
}

func evenOddPairs(args []isa.Operand) error {
	for _, pair := range [][]isa.Operand{args[:2], args[2:4]} {
		if pair[0].Reg.Num%2 != 0 || pair[1].Reg.Num != pair[0].Reg.Num+1 {
			return errors.New("each pair must be an even register and the next")
		}
	}
	return nil
}
