// Package library makes a core of a DiffTest shared library, such as NEMU's.
package library

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/difftest/loader"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
)

// Kind is a library. It has no devices, so it follows the other side.
var Kind = &lockstep.Kind{Name: "so", Arg: "PATH", Role: lockstep.MustFollow, TakesArgs: true, Open: open}

const nop = "\x13\x00\x00\x00"

// functions holds those of a library.
type functions struct {
	init, memcpy, regcpy, exec, interrupt loader.Function
	setRAMSize, loadFlash, delegate       loader.Function // it may lack these
}

func open(ctx context.Context, spec lockstep.Spec) (lockstep.Core, error) {
	c := &core{ctx: ctx, spec: spec, name: filepath.Base(spec.Arg)}
	if spec.Leads {
		return nil, fmt.Errorf("%s cannot lead, as a library has no devices; compare it with builtin, qemu or a log", c.name)
	}
	for _, arg := range spec.Args {
		name, ok := strings.CutPrefix(arg, "layout=")
		if !ok {
			return nil, fmt.Errorf("a library takes no argument %q; there is only layout=NAME", arg)
		}
		var err error
		if c.layout, err = difftest.ParseLayout(name); err != nil {
			return nil, err
		}
	}
	defer c.Close() // the trial leaves its marks, so each run has a process of its own
	if err := c.load(); err != nil {
		return nil, err
	}
	if err := c.findLayout(); err != nil {
		return nil, err
	}
	if err := c.tryLayout(); err != nil {
		return nil, err
	}
	if err := c.findLacks(); err != nil {
		return nil, err
	}
	// Many libraries copy memory only one way.
	var word [4]byte
	c.showsMemory = c.ReadMemory(spec.Map.RAM.Base, word[:]) == nil && string(word[:]) == nop
	return c, ctx.Err()
}

// load starts a process with the library, and adds the calls that initialise it to the batch.
func (c *core) load() (err error) {
	const usualPort = 1234
	if c.library, err = loader.Open(c.ctx, c.spec.Arg, c.spec.Patience); err != nil {
		return err
	}
	var missing []string
	find := func(name string, needed bool) loader.Function {
		f, failure := c.library.Find("difftest_" + name)
		if err = cmp.Or(err, failure); f == 0 && needed {
			missing = append(missing, "difftest_"+name)
		}
		return f
	}
	c.functions = functions{
		find("init", true), find("memcpy", true), find("regcpy", true), find("exec", true), find("raise_intr", true),
		find("set_ramsize", false), find("load_flash_v2", false), find("interrupt_delegate", false),
	}
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("%s is no DiffTest library: it lacks %s", c.spec.Arg, strings.Join(missing, ", "))
	}
	if c.setRAMSize != 0 {
		c.library.Call(c.setRAMSize, c.spec.Map.RAM.Size)
	}
	c.library.Call(c.init, usualPort)
	return err
}

// findLayout measures the register block, by what it overwrites of two patterns.
func (c *core) findLayout() error {
	const room = 1 << 20
	size := 0
	for _, pattern := range []byte{0x55, 0xaa} {
		buffer := c.library.Buffer()[:room]
		copy(buffer, bytes.Repeat([]byte{pattern}, room))
		c.library.Call(c.regcpy, c.library.Address(0), difftest.FromLibrary)
		if _, err := c.library.Run(); err != nil {
			return err
		}
		for end := room; end > size; end-- {
			if buffer[end-1] != pattern {
				size = end
			}
		}
	}
	if c.layout == nil {
		c.layout = difftest.OfSize(size)
	}
	switch l := c.layout; {
	case l == nil:
		return fmt.Errorf("%s has a register block of %d bytes, which fits no layout; give layout=NAME+CSR... in -dut-args or -ref-args; the names are %s",
			c.name, size, difftest.Names())
	case l.Size != size:
		return fmt.Errorf("wrong layout: %s has a register block of %d bytes, but the layout %s has %d", c.name, size, l.Name, l.Size)
	case l.XLEN != c.spec.ISA.XLEN:
		return fmt.Errorf("%s has the layout %s, which is for RV%d, but the machine is RV%d", c.name, l.Name, l.XLEN, c.spec.ISA.XLEN)
	}
	return nil
}

// try runs an instruction, and returns the next pc.
func (c *core) try(pc uint64, instruction string) (next uint64, err error) {
	l := c.layout
	block, at := c.library.Buffer()[:l.Size], c.library.Address(0)
	c.library.Call(c.regcpy, at, difftest.FromLibrary)
	if err := cmp.Or(c.write(pc, []byte(instruction)), c.run()); err != nil {
		return 0, err
	}
	l.Put(block, l.PC, pc)
	c.library.Call(c.regcpy, at, difftest.ToLibrary)
	c.library.Call(c.exec, 1)
	c.library.Call(c.regcpy, at, difftest.FromLibrary)
	err = c.run()
	return l.Get(block, l.PC), err
}

// tryLayout checks that the pc is where the layout has it.
func (c *core) tryLayout() error {
	pc := c.spec.Map.RAM.Base
	next, err := c.try(pc, nop)
	if err == nil && next != pc+4 {
		err = fmt.Errorf("its pc is then %#x", next)
	}
	if err != nil {
		return fmt.Errorf("wrong layout or memory map: with the layout %s, %s cannot run a nop at %#x: %w", c.layout.Name, c.name, pc, err)
	}
	return nil
}

// findLacks tries an instruction of each extension that NEMU may be built without.
// A library of the course would abort at one that it lacks, so it is not asked.
func (c *core) findLacks() error {
	if c.layout.Mode == 0 {
		return nil
	} else if !c.layout.Floats {
		c.lacks = append(c.lacks, riscv.F, riscv.D)
	}
	for i, sample := range []struct {
		isa.Extension
		word uint32
	}{
		{riscv.Zicond, 0x0e005033}, // czero.eqz
		{riscv.Zba, 0x20002033},    // sh1add
		{riscv.Zbb, 0x40007033},    // andn
		{riscv.Zbs, 0x28001033},    // bset
		{riscv.Sstc, 0x14d02073},   // csrr stimecmp
	} {
		pc := c.spec.Map.RAM.Base + 8*uint64(i+1)
		next, err := c.try(pc, string(binary.LittleEndian.AppendUint32(nil, sample.word)))
		if err != nil {
			return err
		} else if next != pc+4 {
			c.lacks = append(c.lacks, sample.Extension)
		}
	}
	c.lacks = slices.DeleteFunc(c.lacks, func(e isa.Extension) bool { return !c.spec.ISA.Has(e) })
	return nil
}

func (c *core) Traits() lockstep.Traits {
	l := c.layout
	t := lockstep.Traits{Title: c.name, Profile: l.Profile, Board: l.Board, Shows: c.shows(), Lacks: c.lacks}
	if c.showsMemory {
		t.Inspects = lockstep.Memory
	}
	for _, slot := range l.CSRs {
		if slot.CSR != riscv.Sstatus { // it is in the records too, but a step that is adopted has only mstatus
			t.CSRs = append(t.CSRs, slot.CSR)
		}
	}
	if t.Notes = []string{c.name + " has the layout " + l.Name}; l.Unknown != "" {
		t.Notes[0] += ", whose state of " + l.Unknown + " is not compared"
	}
	return t
}

func (c *core) shows() lockstep.Fields {
	fields := lockstep.NextPC | lockstep.Registers
	if c.layout.Floats {
		fields |= lockstep.Floats
	}
	if c.layout.Mode != 0 {
		fields |= lockstep.NextMode
	}
	if len(c.layout.CSRs) > 0 {
		fields |= lockstep.CSRs
	}
	return fields
}
