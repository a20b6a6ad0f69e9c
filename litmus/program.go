package litmus

import (
	"cmp"
	"iter"
	"slices"

	"github.com/concord-verify/concord/internal/isa"
)

// A Program is a checked test, in the form that running or modelling it needs.
type Program struct {
	// Test is the test as it was written.
	Test *Test
	// Threads is the code, with real registers in place of symbolic ones. It
	// may be shared with Test.
	Threads []Thread
	// Registers holds, for each thread, the initial values that are given.
	Registers []map[uint8]Value
	// Memory holds every variable that the test mentions, sorted by name.
	Memory []Variable
	// Cells lists the values of a final state. The first Shown of them are
	// printed; only the filter looks at the rest.
	Cells []Cell
	Shown int
	// Cond and Filter are the test's propositions. Filter may be nil.
	Cond, Filter *Check

	items []item // what a printed state groups the shown cells into
	cond  *Prop  // the condition with real registers
}

// A Variable is a location in memory, or an array of them.
type Variable struct {
	Name    string
	Type    Type
	IsArray bool
	Init    []Value // one for each cell
}

// Size returns the variable's size in bytes.
func (v Variable) Size() int { return v.Type.Size * len(v.Init) }

// Variable returns the index in Memory of the variable with a name.
func (p *Program) Variable(name string) int {
	i, _ := slices.BinarySearchFunc(p.Memory, name, func(v Variable, name string) int { return cmp.Compare(v.Name, name) })
	return i
}

// Resolve checks that the parts of the test fit together and returns them
// as a Program. Any error is an [*Error].
func (t *Test) Resolve() (*Program, error) {
	work := *t
	r := resolver{Test: &work, out: &Program{Test: t, Threads: t.Threads, cond: t.Cond}, mentions: t.refs()}
	for _, stage := range []func() error{r.checkThreads, r.allocate, r.checkLabels, r.declare, r.layOutMemory, r.initialise, r.observe} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	return r.out, nil
}

// A resolver works on a copy of a test, whose parts it clones to change them.
type resolver struct {
	*Test
	out      *Program
	mentions []*Ref // of locations outside the code
	declared map[Location]*Init
	compared int // cells, by the atoms on whole arrays so far
}

// shownRefs yields the locations that a printed state holds.
func (t *Test) shownRefs() iter.Seq[*Ref] {
	return func(yield func(*Ref) bool) {
		for i := range t.Locations {
			if !yield(&t.Locations[i].Ref) {
				return
			}
		}
		t.Cond.Refs()(yield)
	}
}

// refs returns each mention of a location outside the code.
func (t *Test) refs() []*Ref {
	refs := slices.AppendSeq(slices.AppendSeq(make([]*Ref, 0, 16+len(t.Init)), t.shownRefs()), t.Filter.Refs())
	for i := range t.Init {
		refs = append(refs, &t.Init[i].Ref)
	}
	return refs
}

// literals yields each written value with its line.
func (t *Test) literals() iter.Seq2[int, Literal] {
	return func(yield func(int, Literal) bool) {
		more := true
		each := func(line int, values []Literal) bool {
			for i := 0; more && i < len(values); i++ {
				more = yield(line, values[i])
			}
			return more
		}
		for i := range t.Init {
			each(t.Init[i].Line, t.Init[i].Values)
		}
		inAtom := func(atom *Prop) bool { return each(atom.Left.Line, atom.Values) }
		t.Cond.visitAtoms(inAtom)
		t.Filter.visitAtoms(inAtom)
	}
}

// Instructions yields the steps of a thread that are not labels.
func (t Thread) Instructions() iter.Seq[Step] {
	return func(yield func(Step) bool) {
		for _, step := range t {
			if !step.IsLabel() && !yield(step) {
				return
			}
		}
	}
}

func (r *resolver) checkThreads() error {
	for _, ref := range r.mentions {
		if ref.Thread >= len(r.Threads) {
			return r.errorf(ref.Line, "%s names a thread that the test does not have", ref.written(r.Arch))
		}
	}
	return nil
}

// checkLabels checks that each label is defined once and each target exists.
func (r *resolver) checkLabels() error {
	type label struct {
		thread int
		name   string
	}
	labels := map[label]bool{}
	for id, thread := range r.Threads {
		for _, step := range thread {
			if !step.IsLabel() {
				continue
			}
			if labels[label{id, step.Label}] {
				return r.errorf(step.Line, "P%d defines the label %s twice", id, step.Label)
			}
			labels[label{id, step.Label}] = true
		}
		for step := range thread.Instructions() {
			if to := step.Instr.Find(isa.Target); to != nil && to.Name != "" && !labels[label{id, to.Name}] {
				return r.errorf(step.Line, "P%d has no label %s", id, to.Name)
			}
		}
	}
	for line, value := range r.literals() {
		if value.Kind == CodeAddress && !labels[label{value.Thread, value.Name}] {
			return r.errorf(line, "P%d has no label %s", value.Thread, value.Name)
		}
	}
	return nil
}

// declare gathers the items of the initial state by location. A type and a
// value may stand in two items, but neither may be given twice.
func (r *resolver) declare() error {
	r.declared = make(map[Location]*Init, len(r.Init))
	for i := range r.Init {
		item := &r.Init[i]
		if earlier, twice := r.declared[item.Location]; twice {
			if earlier.Values != nil && item.Values != nil || earlier.Type.Name != "" && item.Type.Name != "" || earlier.Length != item.Length {
				return r.errorf(item.Line, "%s is initialised twice", item.written(r.Arch))
			}
			item = &Init{item.Ref, cmp.Or(item.Type, earlier.Type), item.Length, slices.Concat(item.Values, earlier.Values)}
		}
		r.declared[item.Location] = item
	}
	for _, shown := range r.Locations {
		if item := r.declaration(shown.Location); item.Type == (TypeName{}) && shown.Type != item.Type && shown.Kind != Element {
			item.Ref, item.Type = shown.Ref, shown.Type
			r.declared[shown.Location] = &item
		}
	}
	return nil
}

func (r *resolver) declaration(l Location) Init {
	if item := r.declared[l]; item != nil {
		return *item
	}
	return Init{}
}

// typeOf returns the type of a register or variable. One that has none and
// starts as an address is a pointer.
func (r *resolver) typeOf(l Location) (Type, error) {
	item := r.declaration(l)
	if item.Type.Name == "" && len(item.Values) > 0 && item.Values[0].Kind != Number && l.Kind == Memory {
		item.Type.Pointer = true
	}
	t, err := item.Type.resolve(r.Arch)
	if err != nil {
		return t, &Error{File: r.File, Line: item.Line, Err: err}
	}
	return t, nil
}

func (r *resolver) layOutMemory() error {
	names := make([]string, 0, 32)
	for _, ref := range r.mentions {
		if ref.Kind >= Memory {
			names = append(names, ref.Name)
		}
	}
	for _, value := range r.literals() {
		if value.Kind == Address {
			names = append(names, value.Name)
		}
	}
	for _, thread := range r.Threads {
		for step := range thread.Instructions() {
			if address := step.Instr.Find(isa.Memory); address != nil && address.Name != "" {
				names = append(names, address.Name)
			}
		}
	}

	slices.Sort(names)
	names = slices.Compact(names)
	r.out.Memory = make([]Variable, 0, len(names))
	cells := 0
	for _, name := range names {
		location := Location{Kind: Memory, Name: name}
		item := r.declaration(location)
		t, err := r.typeOf(location)
		if err != nil {
			return err
		}
		if cells += max(item.Length, 1); cells > MaxCells {
			return r.errorf(item.Line, "the test has more than the limit of %d cells of memory", MaxCells)
		}
		r.out.Memory = append(r.out.Memory, Variable{name, t, item.Length > 0, make([]Value, max(item.Length, 1))})
	}
	return nil
}

// value turns a literal into the value that a location of type t would hold.
func (r *resolver) value(l Literal, t Type) Value {
	switch l.Kind {
	case Number:
		l.Int = t.Cut(l.Int)
	case Address:
		l.Int *= int64(r.out.Memory[r.out.Variable(l.Name)].Type.Size)
	}
	return l.Value
}

func (r *resolver) initialise() error {
	for range r.Threads {
		r.out.Registers = append(r.out.Registers, map[uint8]Value{})
	}
	file := r.Arch.Set().Registers()
	for _, item := range r.Init {
		for i, literal := range item.Values {
			if item.Kind == Register {
				// A register starts with all of its value, whatever its type.
				if item.Reg != file.Zero {
					r.out.Registers[item.Thread][item.Reg] = r.value(literal, Type{Size: file.Size})
				}
				continue
			}
			variable := r.out.Memory[r.out.Variable(item.Name)]
			if literal.Kind != Number && variable.Type.Size < file.Size {
				return r.errorf(item.Line, "%s is too small for an address; declare it as a pointer", item.Name)
			}
			variable.Init[i] = r.value(literal, variable.Type)
		}
	}
	return nil
}
