package enum

import (
	"slices"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/litmus"
)

// instructionSize is the distance between code addresses.
const instructionSize = 4

// A test is a program with its names turned into numbers. Its symbols are its
// variables, then the code of its threads, then the instructions that it loads.
type test struct {
	*litmus.Program
	code         []code // by thread
	instructions []string
}

type code struct {
	steps  []*litmus.Step
	labels []label
}

type label struct {
	name  string
	index int // of the instruction that follows
}

func (t *test) reset(p *litmus.Program) {
	t.Program, t.instructions, t.code = p, nil, room.Of(t.code, len(p.Threads))
	for id, thread := range p.Threads {
		c := &t.code[id]
		c.steps, c.labels = c.steps[:0], c.labels[:0]
		for i := range thread {
			if step := &thread[i]; step.IsLabel() {
				c.labels = append(c.labels, label{step.Label, len(c.steps)})
			} else {
				c.steps = append(c.steps, step)
			}
		}
	}
}

func (t *test) variableAddress(variable, offset int) datum {
	return datum{int64(offset), symbol(1 + variable)}
}

func (t *test) codeAddress(thread, index int) datum {
	return datum{int64(instructionSize * index), symbol(1 + len(t.Memory) + thread)}
}

func (t *test) labelAddress(thread int, name string) datum {
	labels := t.code[thread].labels
	return t.codeAddress(thread, labels[slices.IndexFunc(labels, func(l label) bool { return l.name == name })].index)
}

// variableAt returns the variable that an address counts from.
func (t *test) variableAt(d datum) (int, bool) {
	return int(d.symbol) - 1, d.symbol > 0 && int(d.symbol) <= len(t.Memory)
}

// codeAt returns the instruction at an address, which may be a thread's end.
func (t *test) codeAt(d datum) (thread, index int, ok bool) {
	thread, index = int(d.symbol)-1-len(t.Memory), int(d.n/instructionSize)
	return thread, index, thread >= 0 && thread < len(t.code) && d.n%instructionSize == 0 && index >= 0 && index <= len(t.code[thread].steps)
}

// instruction returns an instruction as a value, with its target as a distance.
func (t *test) instruction(thread, index int) datum {
	in := t.code[thread].steps[index].Instr.Clone()
	if to := in.Find(isa.Target); to != nil && to.Name != "" {
		*to = isa.Ahead(t.labelAddress(thread, to.Name).n - t.codeAddress(thread, index).n)
	}
	return t.datum(litmus.Value{Kind: litmus.Instruction, Name: t.Test.Arch.Set().Format(in, isa.Litmus)})
}

func (t *test) datum(v litmus.Value) datum {
	switch v.Kind {
	case litmus.Address:
		return t.variableAddress(t.Variable(v.Name), int(v.Int))
	case litmus.CodeAddress:
		d := t.labelAddress(v.Thread, v.Name)
		d.n += v.Int
		return d
	case litmus.Instruction:
		if !slices.Contains(t.instructions, v.Name) {
			t.instructions = append(t.instructions, v.Name)
		}
		return datum{symbol: symbol(1 + len(t.Memory) + len(t.code) + slices.Index(t.instructions, v.Name))}
	}
	return number(v.Int)
}

// value returns a datum as states hold it, or false if they cannot.
func (t *test) value(d datum) (litmus.Value, bool) {
	if d.symbol <= 0 {
		return litmus.Value{Int: d.n}, d.symbol == 0
	}
	if variable, ok := t.variableAt(d); ok {
		return litmus.Value{Kind: litmus.Address, Name: t.Memory[variable].Name, Int: d.n}, true
	}
	thread, index, _ := t.codeAt(d)
	if thread >= len(t.code) {
		return litmus.Value{Kind: litmus.Instruction, Name: t.instructions[thread-len(t.code)]}, d.n == 0
	}
	var nearest *label
	for i, l := range t.code[thread].labels {
		if nearest == nil || l.index <= index && l.index > nearest.index {
			nearest = &t.code[thread].labels[i]
		}
	}
	if nearest == nil {
		return litmus.Value{}, false
	}
	return litmus.Value{Kind: litmus.CodeAddress, Thread: thread, Name: nearest.name, Int: d.n - t.codeAddress(thread, nearest.index).n}, true
}

// fits reports whether an access stays inside a variable. Tests often leave
// out a type, so one that starts at a variable that is no array always does.
func (t *test) fits(variable int, offset int64, size int) bool {
	v := &t.Memory[variable]
	return offset >= 0 && offset <= int64(v.Size()-size) || offset == 0 && !v.IsArray
}

// initial returns what some bytes of a variable start as.
func (t *test) initial(variable, offset, size int) fragment {
	v := &t.Memory[variable]
	if !v.IsArray {
		return fragment{t.datum(v.Init[0]), offset, size}
	}
	var all assembly
	for cell := v.Type.Size; all.size < size; {
		at := offset + all.size
		part := fragment{t.datum(v.Init[at/cell]), at % cell, min(size-all.size, cell-at%cell)}
		if part.size == size {
			return part
		}
		all.add(part)
	}
	return fragment{all.result(), 0, size}
}
