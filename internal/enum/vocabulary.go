package enum

import (
	"slices"
	"strings"
	"sync"

	"github.com/concord-verify/concord/cat"
	"github.com/concord-verify/concord/internal/isa/arm64"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/isa/x86"
	"github.com/concord-verify/concord/internal/rel"
	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/litmus"
)

// A primitive is a name that models can use, with the way to compute it.
type primitive struct {
	cat.Primitive
	ofRegisters bool // it is empty if there are no register events
	compute     func(x *Execution, upper bool, room rel.Bits) rel.Bits
}

// Vocabulary returns the names that the executions of an architecture give a
// model, with or without register events, and with or without mixed sizes.
func Vocabulary(arch litmus.Arch, registers, mixed bool) cat.Vocabulary {
	v := cat.Vocabulary{Prelude: "let si = [M]"}
	if mixed {
		v = cat.Vocabulary{Pieces: "si"}
	}
	v.Prelude += "\nlet sm = si and aligned = si and Exp = M and EXEC = M and partial_po = po and pco = loc & IW * (W \\ IW)"
	for _, p := range primitives[arch]() {
		p.Empty = p.Empty || p.ofRegisters && !registers
		v.Primitives = append(v.Primitives, p.Primitive)
	}
	return v
}

// Events implements cat.Execution.
func (x *Execution) Events() int { return len(x.nodes) }

// Primitive implements cat.Execution.
func (x *Execution) Primitive(index int, upper bool, room rel.Bits) rel.Bits {
	return x.space.Trim(x.primitives[index].compute(x, upper, room))
}

var primitives = [...]func() []primitive{
	litmus.X86:     x86Primitives,
	litmus.X86_64:  x86Primitives,
	litmus.AArch64: sync.OnceValue(arm64Primitives),
	litmus.RISCV:   sync.OnceValue(riscvPrimitives),
}

var x86Primitives = sync.OnceValue(func() []primitive {
	return slices.Concat(commonPrimitives(), fences(x86.Fences), never(false, "EX"), []primitive{
		ofMode("NT", sem.NonTemporal, sem.NonTemporal),
	})
})

func riscvPrimitives() []primitive {
	const both = sem.Acquire | sem.Release
	return slices.Concat(commonPrimitives(), fences(riscv.Fences), never(false, "Sc"), []primitive{
		ofMode("EX", sem.Exclusive, sem.Exclusive),
		ofMode("Acq", both, sem.Acquire), ofMode("Rel", both, sem.Release), ofMode("AcqRel", both, both),
	})
}

func arm64Primitives() []primitive {
	all := slices.Concat(commonPrimitives(), fences(arm64.Fences()), never(false, `S AF DB SVC MMU D-MMU Translation AccessFlag Permission
		Exclusive TagCheck PacCheck GCSCheck UndefinedInstruction TLBIIS TLBInXS DC.CVAU IC.IALLU IC.IALLUIS IC.IVAU`))
	for name, mode := range map[string]sem.Mode{
		"A": sem.Acquire, "Q": sem.AcquirePC, "L": sem.Release, "EX": sem.Exclusive, "NoRet": sem.NoReturn, "NT": sem.NonTemporal,
	} {
		all = append(all, ofMode(name, mode, mode))
	}
	return all
}

func commonPrimitives() []primitive {
	onRegisters := func(p primitive) primitive {
		p.ofRegisters = true
		return p
	}
	dependency := func(name string, pick func(*dependencies) rel.Bits) primitive {
		return varying(name, true, 0, func(x *Execution, _ bool, room rel.Bits) rel.Bits {
			return x.space.Inverse(room, x.space.Trim(pick(x.dependencies.follow(&x.layout))))
		})
	}
	const absent = "NExp SPEC SPURIOUS CutOff T GCS TLBI FAULT FAULT-RD FAULT-WR EXC-ENTRY EXC-RET"
	return slices.Concat(never(false, absent), never(true, "control success tst"), []primitive{
		ofKind("M", Memory), ofKind("R", Read), ofKind("W", Write), ofKind("F", Fence), ofKind("no-loc", Fence|Branch|Pick),
		ofKind("B", Branch|Pick), ofKind("BCC", Branch), ofKind("PRED", Pick), ofMode("X", sem.Atomic, sem.Atomic),
		fixed("IW", false, func(l *layout, set rel.Bits) { span{l.accesses, l.memory()}.addTo(set) }),

		fixed("po", true, (*layout).programOrder),
		fixed("loc", true, (*layout).sameLocation),
		fixed("int", true, (*layout).sameThread),
		fixed("ext", true, (*layout).otherThread),
		fixed("si", true, (*layout).pieces),
		fixed("same-instance", true, (*layout).sameInstance),
		fixed("same-instr", true, (*layout).sameInstruction),
		fixed("same-static", true, (*layout).sameInstruction),
		fixed("same-low-order-bits", true, (*layout).sameOffset),
		fixed("iico_data", true, func(l *layout, r rel.Bits) { l.within(r, false) }),
		fixed("iico_ctrl", true, func(l *layout, r rel.Bits) { l.within(r, true) }),
		fixed("iico_order", true, (*layout).orderWithin),
		dependency("addr", func(d *dependencies) rel.Bits { return d.address }),
		dependency("data", func(d *dependencies) rel.Bits { return d.data }),
		dependency("ctrl", func(d *dependencies) rel.Bits { return d.ctrl }),

		onRegisters(ofKind("Rreg", ReadRegister)),
		onRegisters(ofKind("Wreg", WriteRegister)),
		onRegisters(fixed("ADDR", false, func(l *layout, set rel.Bits) { l.port(set, false) })),
		onRegisters(fixed("DATA", false, func(l *layout, set rel.Bits) { l.port(set, true) })),
		onRegisters(fixed("rf-reg", true, (*layout).registerFlow)),

		varying("rf", true, cat.ReadsFrom, (*Execution).readsFrom),
		varying("FW", false, cat.Coherence, (*Execution).finalWrites),
		varying(cat.CoherenceOrder, true, cat.Coherence, (*Execution).coherence),
		varying(cat.DifferentValues, true, cat.ReadsFrom, (*Execution).differentValues),
	})
}

func varying(name string, relation bool, choices cat.Choices, compute func(*Execution, bool, rel.Bits) rel.Bits) primitive {
	return primitive{Primitive: cat.Primitive{Name: name, Relation: relation, Varies: choices}, compute: compute}
}

func fixed(name string, relation bool, fill func(*layout, rel.Bits)) primitive {
	return varying(name, relation, 0, func(x *Execution, _ bool, room rel.Bits) rel.Bits {
		fill(&x.layout, room)
		return room
	})
}

// never returns primitives that belong to features which no test here has.
func never(relation bool, names string) (all []primitive) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, primitive{Primitive: cat.Primitive{Name: name, Relation: relation, Empty: true}})
	}
	return all
}

func ofKind(name string, kinds Kind) primitive {
	return fixed(name, false, func(l *layout, set rel.Bits) {
		for id := range l.nodes {
			if l.nodes[id].kind&kinds != 0 {
				set.Add(id)
			}
		}
	})
}

func ofMode(name string, mask, want sem.Mode) primitive {
	return fixed(name, false, func(l *layout, set rel.Bits) {
		for id := range l.accesses {
			if l.nodes[id].mode&mask == want {
				set.Add(id)
			}
		}
	})
}

func fences(names []string) (all []primitive) {
	for _, name := range names {
		all = append(all, fixed(name, false, func(l *layout, set rel.Bits) {
			for _, id := range l.fences {
				if l.nodes[id].fence == name {
					set.Add(id)
				}
			}
		}))
	}
	return all
}
