package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/isa/x86"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
)

// traits is what the harness must know about the code of a test.
type traits struct {
	// registers lists, for each thread, those that it must initialise.
	registers [][]port.Reg
	// lent is all of those together, and spare what that leaves.
	lent, spare []port.Reg
	widest      int  // the bytes of the widest access
	reach       int  // the most bytes from a base to the end of an access
	loops       bool // a thread can jump backwards
	exclusives  bool
	returns     bool
	// codeAddresses is set if a register can hold one. A thread might then
	// run the code of another.
	codeAddresses bool
}

// prepareCode applies the options to the code.
func (c *compiler) prepareCode() error {
	for _, key := range []string{"MemoryType", "MT"} {
		if value, ok := c.Program.Test.Lookup(key); ok {
			return unsupported("memory types, which need "+isa.PageTables, key+"="+value)
		}
	}
	for _, thread := range c.Program.Threads {
		thread = slices.Clone(thread)
		for i, step := range thread {
			if step.IsLabel() {
				continue
			}
			var err error
			if thread[i].Instr, err = adapt(c.Machine, &step); err != nil {
				return err
			}
			if c.options.AMO {
				amo, changed := riscv.AsAMO(thread[i].Instr)
				thread[i].Instr, c.Rewritten = amo, c.Rewritten || changed
			}
		}
		c.threads = append(c.threads, thread)
	}
	return nil
}

// adapt returns a step's instruction as a machine runs it.
func adapt(m *port.Machine, step *litmus.Step) (isa.Instr, error) {
	if m != port.RV32 {
		return step.Instr, nil
	}
	in, err := riscv.In32(step.Instr)
	if err != nil {
		return in, &litmus.Error{Line: step.Line, Err: err}
	}
	return in, nil
}

func (c *compiler) survey() error {
	t := &c.traits
	for id, thread := range c.threads {
		t.registers = append(t.registers, slices.Collect(maps.Keys(c.Program.Registers[id])))
		t.surveyThread(thread)
	}
	for _, cell := range c.Program.Cells {
		if cell.Kind == litmus.Register {
			t.registers[cell.Thread] = append(t.registers[cell.Thread], cell.Reg)
		}
	}
	for value := range c.initialValues {
		t.codeAddresses = t.codeAddresses || value.Kind == litmus.CodeAddress
	}

	file := c.Program.Test.Arch.Set().Registers()
	tidy := func(regs []port.Reg) []port.Reg {
		slices.Sort(regs)
		return slices.DeleteFunc(slices.Compact(regs), func(r port.Reg) bool { return r == file.Zero })
	}
	t.lent = tidy(slices.Concat(t.registers...))
	for id := range t.registers {
		if t.registers[id] = tidy(t.registers[id]); t.codeAddresses {
			t.registers[id] = t.lent
		}
	}
	for id, registers := range t.registers {
		if err := checkRegisters(c.Machine, c.Program, id, registers); err != nil {
			return err
		}
	}
	c.Registers = t.lent
	var enough bool
	if t.spare, enough = c.Machine.Spare(t.lent); !enough {
		return fmt.Errorf("the test uses %d registers, which leaves too few for the loop around it", len(t.lent))
	}
	return nil
}

// checkRegisters says why a machine cannot give a thread its registers, if it cannot.
func checkRegisters(m *port.Machine, p *litmus.Program, thread int, registers []port.Reg) error {
	names := p.Test.Arch.Set().Registers().Names
	for _, reg := range registers {
		if m == port.X86_64 && reg >= x86.IP {
			return unsupported("registers that a program cannot set", names[reg])
		}
		if m != port.RV32 {
			continue
		}
		if value := p.Registers[thread][reg].Int; value != int64(int32(value)) {
			return fmt.Errorf("the value of %d:%s needs RV64, and this target is RV32", thread, names[reg])
		}
	}
	return nil
}

func (t *traits) surveyThread(thread litmus.Thread) {
	regs := &t.registers[len(t.registers)-1]
	passed := map[string]bool{}
	for _, step := range thread {
		if step.IsLabel() {
			passed[step.Label] = true
			continue
		}
		in := step.Instr
		*regs = append(*regs, in.Form.Implicit...)
		for reg := range in.Regs() {
			*regs = append(*regs, reg.Num)
		}
		if address := in.Find(isa.Memory); address != nil && in.Form.Width > 0 {
			t.widest = max(t.widest, in.Form.Width)
			if address.Mode != isa.PostIndex {
				t.reach = max(t.reach, int(min(address.Value, maxSpan))+in.Form.Width)
			}
		}
		if to := in.Find(isa.Target); to != nil {
			t.loops = t.loops || passed[to.Name] || to.Name == "" && to.Value <= 0
		}
		t.exclusives = t.exclusives || in.Is(isa.Exclusive)
		t.returns = t.returns || in.Is(isa.Returns)
		t.codeAddresses = t.codeAddresses || in.Is(isa.Links)
	}
}

// initialValues yields those of all registers and of all memory.
func (c *compiler) initialValues(yield func(litmus.Value) bool) {
	var values []litmus.Value
	for _, registers := range c.Program.Registers {
		values = slices.AppendSeq(values, maps.Values(registers))
	}
	for _, variable := range c.Program.Memory {
		values = append(values, variable.Init...)
	}
	slices.Values(values)(yield)
}

// addressFlow says where an address might get to. It knows nothing of what
// instructions mean, so it errs towards yes: that costs only speed.
type addressFlow struct {
	memory    bool
	registers [][256]bool // by thread
	changed   bool
}

func (c *compiler) traceAddresses() *addressFlow {
	f := &addressFlow{registers: make([][256]bool, len(c.threads)), changed: true}
	for _, variable := range c.Program.Memory {
		f.memory = f.memory || slices.ContainsFunc(variable.Init, func(v litmus.Value) bool { return v.Kind != litmus.Number })
	}
	for id, registers := range c.Program.Registers {
		for reg, value := range registers {
			f.registers[id][reg] = value.Kind != litmus.Number
		}
	}
	for f.changed {
		f.changed = false
		for id, thread := range c.threads {
			for step := range thread.Instructions() {
				f.follow(step.Instr, &f.registers[id], c.addressSize, c.Machine == port.X86_64)
			}
		}
	}
	c.HasAddresses = f.memory || slices.ContainsFunc(f.registers, func(regs [256]bool) bool { return regs != [256]bool{} })
	return f
}

// follow spreads addresses between the operands of an instruction. With
// anyOperand, they may reach all of them, and otherwise only the first and
// those that meet memory.
func (f *addressFlow) follow(in isa.Instr, registers *[256]bool, addressSize int, anyOperand bool) {
	accesses := in.Form.Width > 0 && in.Find(isa.Memory) != nil
	var places []*bool
	for _, o := range in.Args {
		if o.Kind == isa.Register && int(o.Reg.Size) >= addressSize {
			places = append(places, &registers[o.Reg.Num])
		}
	}
	for _, reg := range in.Form.Implicit {
		places = append(places, &registers[reg])
	}
	if accesses && in.Form.Width >= addressSize {
		places = append(places, &f.memory)
	} else if accesses {
		return
	}
	makesAddress := in.Is(isa.Links) || strings.HasPrefix(in.Form.Mnemonic, "lea")
	if !makesAddress && !slices.ContainsFunc(places, func(place *bool) bool { return *place }) {
		return
	}
	if !accesses && !anyOperand && !makesAddress {
		places = places[:1]
	}
	for _, place := range places {
		f.changed, *place = f.changed || !*place, true
	}
}
