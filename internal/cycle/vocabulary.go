package cycle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/litmus"
)

// A Fence is an instruction that stands between two accesses.
type Fence struct {
	Name     string
	Mnemonic string
	Options  []string // its keyword operands
	Flushes  Line     // the cache line that it names, if any

	rank       uint8
	cumulative bool // it may order the writes of other threads
	common     bool // someRR and its like include it
}

// A Line says which location a cache flush names.
type Line uint8

// The choices of line.
const (
	NoLine Line = iota
	PreviousLine
	NextLine
	OtherLine // one that no access touches
)

// A Flow is the way in which an access depends on a read.
type Flow uint8

// The flows.
const (
	Address     Flow = iota
	Data             // of a write
	Control          // a branch stands between them
	ControlSync      // a branch and an instruction fence
)

// A Dependency makes an access wait for the value of a read.
type Dependency struct {
	Name   string
	Flow   Flow
	Select bool // it passes through a conditional select

	rank uint8
}

// An Operation is what an atomic update does to memory.
type Operation uint8

// The operations. Those from Add on depend on the old value.
const (
	Reserve Operation = iota // an exchange by exclusive load and store
	Swap
	CompareAndSwap
	Add
	Xor
	Set
	Clear
)

// An Update is a read and a write of one location, with nothing between them.
type Update struct {
	Name      string
	Operation Operation
	Blind     bool // the old value reaches no register
	Reported  bool // conditions give the old value even if they need not

	rank uint8
	tag  string // its name in the name of a test
}

// Mixing says which accesses to one location an edge may relate, when their
// sizes differ.
type Mixing uint8

// The mixings. In all but Unmixed, every access is annotated with its part.
const (
	Unmixed     Mixing = iota
	Overlapping        // accesses that share a byte
	Differing          // accesses that share a byte and are not the same part
	Disjoint           // any
)

// A Vocabulary holds what the edges of one architecture are made of. Each of
// its lists is in rank order.
type Vocabulary struct {
	Arch         litmus.Arch
	Size         int // of a location, in bytes
	Mixing       Mixing
	Fences       []*Fence
	Strongest    *Fence // orders everything
	Sync         *Fence // the fence of a ControlSync dependency
	Dependencies []*Dependency
	Updates      []*Update
	Annotations  []*Annotation // the first is the plain one

	names map[string][]Sequence
}

// NewVocabulary returns the vocabulary for locations of size bytes.
func NewVocabulary(arch litmus.Arch, size int, mixing Mixing) (*Vocabulary, error) {
	v := &Vocabulary{Arch: arch, Size: size, Mixing: mixing}
	switch arch {
	case litmus.X86:
		if size != 4 || mixing != Unmixed {
			return nil, fmt.Errorf("%s tests have 32-bit accesses only; use -arch %s", arch, litmus.X86_64)
		}
		v.addX86()
	case litmus.X86_64:
		v.addX86()
	case litmus.AArch64:
		v.addAArch64()
	case litmus.RISCV:
		v.addRISCV()
	}
	v.addNames()
	return v, nil
}

// Plain returns the annotation that asks for nothing.
func (v *Vocabulary) Plain() *Annotation { return v.Annotations[0] }

func (v *Vocabulary) fence(f Fence) *Fence {
	f.rank = uint8(len(v.Fences))
	v.Fences = append(v.Fences, &f)
	return &f
}

func (v *Vocabulary) update(u Update) {
	u.rank = uint8(len(v.Updates))
	v.Updates = append(v.Updates, &u)
}

func (v *Vocabulary) annotation(a Annotation) *Annotation {
	a.rank = uint8(len(v.Annotations))
	if a.base == nil {
		a.base, a.byPart = &a, map[Part]*Annotation{}
	}
	a.base.byPart[a.Part] = &a
	v.Annotations = append(v.Annotations, &a)
	return &a
}

// addParts adds base for each part of at least some size, named after prefix.
func (v *Vocabulary) addParts(base *Annotation, prefix string, least int) {
	for _, part := range parts(v.Size) {
		if sized := *base; part.Size >= least {
			sized.Name, sized.Part = prefix+part.String(), part
			v.annotation(sized)
		}
	}
}

func (v *Vocabulary) addDependencies(sync string, selects bool) {
	add := func(d Dependency) {
		d.rank = uint8(len(v.Dependencies))
		v.Dependencies = append(v.Dependencies, &d)
	}
	for flow, name := range []string{"Addr", "Data", "Ctrl", "Ctrl" + sync} {
		if selects {
			add(Dependency{Name: name + "Csel", Flow: Flow(flow), Select: true})
		}
		add(Dependency{Name: name, Flow: Flow(flow)})
	}
}

// dependency returns the dependency of a flow that has no select.
func (v *Vocabulary) dependency(flow Flow) *Dependency {
	return v.Dependencies[slices.IndexFunc(v.Dependencies, func(d *Dependency) bool { return d.Flow == flow && !d.Select })]
}

func (v *Vocabulary) addX86() {
	v.Strongest = v.fence(Fence{Name: "MFence", Mnemonic: "mfence", cumulative: true, common: true})
	v.update(Update{Name: "Exch", Operation: Swap, tag: "rmw"})
	plain, exchanged := v.annotation(Annotation{Name: "Na"}), Annotation{Name: "A", Style: Exchanged}
	if v.Arch == litmus.X86 {
		v.annotation(exchanged)
		return
	}
	v.addParts(plain, "", 1)
	v.addParts(v.annotation(exchanged), "A", 1)
	v.addParts(v.annotation(Annotation{Name: "NT", Style: NonTemporal}), "NT", 4)
	for _, name := range []string{"SFence", "LFence"} {
		v.fence(Fence{Name: name, Mnemonic: strings.ToLower(name), cumulative: true})
	}
	for _, name := range []string{"ClFlush", "ClFlushOpt"} {
		for i, suffix := range []string{"", "Next", "Other"} {
			v.fence(Fence{Name: name + suffix, Mnemonic: strings.ToLower(name), Flushes: PreviousLine + Line(i), cumulative: true})
		}
	}
}

func (v *Vocabulary) addAArch64() {
	v.Sync = v.fence(Fence{Name: "ISB", Mnemonic: "ISB", common: true})
	for _, mnemonic := range []string{"DMB", "DSB"} {
		for _, option := range strings.Fields("NSHLD NSHST NSH ISHLD ISHST ISH OSHLD OSHST OSH LD ST SY") {
			common := mnemonic == "DMB" && len(option) == 2
			f := v.fence(Fence{Name: mnemonic + "." + option, Mnemonic: mnemonic, Options: []string{option}, cumulative: true, common: common})
			if f.Name == "DMB.SY" {
				v.Strongest = f
			}
		}
	}
	v.addDependencies("Isb", true)

	v.update(Update{Name: "LxSx", Operation: Reserve, Reported: true, tag: "rmw"})
	amo := func(name string, operation Operation, blind bool) {
		v.update(Update{Name: "Amo." + name, Operation: operation, Blind: blind, Reported: !blind, tag: "amo." + strings.ToLower(name)})
	}
	amo("Swp", Swap, false)
	amo("Cas", CompareAndSwap, false)
	for _, verb := range []string{"Ld", "St"} {
		for i, name := range []string{"Add", "Eor", "Set", "Clr"} {
			amo(verb+name, Add+Operation(i), verb == "St")
		}
	}

	for _, a := range []Annotation{
		{Name: "P"}, {Name: "A", Load: Acquire}, {Name: "Q", Load: AcquirePC}, {Name: "L", Store: Release},
		{Name: "X", Style: Exclusive}, {Name: "XL", Style: Exclusive, Store: Release},
		{Name: "XA", Style: Exclusive, Load: Acquire}, {Name: "XAL", Style: Exclusive, Load: Acquire, Store: Release},
	} {
		if base := v.annotation(a); v.Mixing != Unmixed {
			v.addParts(base, choose(base.IsPlain(), "", a.Name+"."), 1)
		}
	}
}

func (v *Vocabulary) addRISCV() {
	v.Sync = v.fence(Fence{Name: "Fence.i", Mnemonic: "fence.i", common: true})
	v.fence(Fence{Name: "Fence.tso", Mnemonic: "fence.tso", cumulative: true, common: true})
	between := func(before, after string) *Fence {
		return v.fence(Fence{Name: "Fence." + before + "." + after, Mnemonic: "fence", Options: []string{before, after}, cumulative: true, common: true})
	}
	sets := []string{"r", "w", "rw"}
	for _, before := range sets {
		for _, after := range sets {
			between(before, after)
		}
	}
	v.Strongest = between("iorw", "iorw")
	v.addDependencies("FenceI", false)
	v.update(Update{Name: "Exch", Operation: Swap, tag: "rmw"})

	plain := v.annotation(Annotation{Name: "P"})
	v.annotation(Annotation{Name: "Aq", Load: Acquire})
	v.annotation(Annotation{Name: "Rl", Store: Release})
	v.annotation(Annotation{Name: "AR", Load: Acquire | Release, Store: Acquire | Release})
	orders := []string{"P", "Aq", "Rl", "AR"}
	for load, first := range orders {
		for store, second := range orders {
			name := "X" + choose(load+store == 0, "", first+second)
			v.annotation(Annotation{Name: name, Style: Exclusive, Load: Order(load), Store: Order(store)})
		}
	}
	v.addParts(plain, "", 1)
}
