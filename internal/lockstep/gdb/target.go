// Package gdb has the core behind a GDB stub, which is stepped one instruction at a time.
package gdb

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/concord-verify/concord/internal/gdbrsp"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
)

// Watched lists the CSRs that are read after every step.
var Watched = slices.Concat(lockstep.StepCSRs, []riscv.CSR{
	riscv.Mtvec, riscv.Stvec, riscv.Mscratch, riscv.Sscratch, riscv.Medeleg, riscv.Mideleg, riscv.Satp,
})

// A Target is the state of a RISC-V hart behind a stub.
type Target struct {
	*gdbrsp.Client
	// Shows has those of NextPC, Registers, Floats, NextMode and CSRs that the stub can read.
	Shows lockstep.Fields

	// Instret is minstret, if it has that.
	Instret gdbrsp.Register

	width    int // of a register, in bytes
	regs     [64]gdbrsp.Register
	pc, priv gdbrsp.Register
	csrs     map[riscv.CSR]gdbrsp.Register
	physical bool // its addresses of memory
}

// NewTarget greets a stub.
func NewTarget(conn io.ReadWriter, isa riscv.ISA) (*Target, error) {
	client, err := gdbrsp.NewClient(conn)
	if err != nil {
		return nil, err
	}
	named, err := client.Registers()
	if err != nil {
		return nil, err
	}
	t := &Target{Client: client, Shows: lockstep.NextPC | lockstep.Registers, width: isa.XLEN / 8, csrs: map[riscv.CSR]gdbrsp.Register{}}
	t.pc, t.priv, t.Instret = named["pc"], named["priv"], named["minstret"]
	for n := range t.regs {
		for _, name := range []string{riscv.RegisterNames[n], fmt.Sprintf("%c%d", "xf"[n/32], n%32), map[int]string{8: "fp"}[n]} {
			if r, ok := named[name]; ok {
				t.regs[n] = r
			}
		}
	}
	if t.regs[1].Bytes == 0 || t.regs[2].Number != 2 || t.regs[10].Number != 10 || t.pc.Bytes == 0 {
		return nil, errors.New("the GDB stub's target is not RISC-V")
	} else if t.pc.Bytes != t.width {
		return nil, fmt.Errorf("the GDB stub's target is RV%d, and the image is run as RV%d", 8*t.pc.Bytes, isa.XLEN)
	}
	for n := range riscv.CSR(riscv.CSRs) {
		if r, ok := named[n.String()]; ok && !n.IsCounter() {
			t.csrs[n] = r
		}
	}
	floats := t.regs[riscv.F0].Bytes > 0 && isa.Has(riscv.F)
	if status, ok := t.csrs[riscv.Mstatus]; ok && client.IsQEMU && floats && t.csrs[riscv.Fcsr].Bytes == 0 { // 7.2 has it, unlisted
		t.csrs[riscv.Fcsr] = gdbrsp.Register{Number: status.Number - int(riscv.Mstatus-riscv.Fcsr), Bytes: t.width}
	}
	for field, has := range map[lockstep.Fields]bool{lockstep.Floats: floats, lockstep.NextMode: t.priv.Bytes > 0, lockstep.CSRs: len(t.csrs) > 0} {
		if has {
			t.Shows |= field
		}
	}
	t.physical = client.IsQEMU && client.Do("Qqemu.PhyMemMode:1") == nil
	return t, nil
}

// Hide makes the target leave some CSRs alone.
func (t *Target) Hide(csrs []riscv.CSR) {
	for _, n := range csrs {
		delete(t.csrs, n)
	}
}

// PC returns the register of that name.
func (t *Target) PC() gdbrsp.Register { return t.pc }

// Has returns those of some CSRs that the stub can read.
func (t *Target) Has(csrs []riscv.CSR) []riscv.CSR {
	return slices.DeleteFunc(slices.Clone(csrs), func(n riscv.CSR) bool { return t.csrs[n].Bytes == 0 })
}

// Common returns the CSRs that hold the state of a hart, and that the stub has too. An address comes before what may lock it.
func (t *Target) Common(h *rv.Hart) (list []riscv.CSR) {
	for n := riscv.CSR(riscv.CSRs - 1); n >= riscv.Fcsr; n-- {
		_, has := h.CSR(n)
		isView := n == riscv.Sstatus || n == riscv.Sie || n == riscv.Sip
		isFixed := n == riscv.Misa || n >= riscv.Mvendorid || n >= riscv.Tselect && n <= riscv.Tinfo || n >= riscv.Mhpmevent3 && n < riscv.Mscratch
		if has && !isView && !isFixed && t.csrs[n].Bytes > 0 {
			list = append(list, n)
		}
	}
	return list
}

// Read makes r the present state: Next, NextPriv, the integer registers, some CSRs, and the FP registers if asked.
func (t *Target) Read(r *lockstep.Record, csrs []riscv.CSR, floats bool) error {
	r.Reset()
	if r.Shows = t.Shows; !floats {
		r.Shows &^= lockstep.Floats
	}
	var regs []gdbrsp.Register
	if r.Shows.Has(lockstep.Floats) {
		regs = append(regs, t.regs[riscv.F0:]...)
	}
	fs := len(regs)
	for _, n := range csrs {
		regs = append(regs, t.csrs[n])
	}
	if r.Shows.Has(lockstep.NextMode) {
		regs = append(regs, t.priv)
	}
	requests := []string{"g"}
	for _, reg := range regs {
		requests = append(requests, reg.Read())
	}
	replies, err := t.AskAll(requests...)
	if err != nil {
		return err
	}
	if err := t.readGeneral(r, replies[0]); err != nil {
		return err
	}
	for i, reply := range replies[1:] {
		switch value, ok := gdbrsp.Value(reply); {
		case !ok: // as for the FP unit while it is off
			if i < fs {
				r.Shows &^= lockstep.Floats
			} else if i-fs < len(csrs) && csrs[i-fs] != riscv.Fcsr && csrs[i-fs] != riscv.Satp { // QEMU hides satp under TVM
				return fmt.Errorf("the GDB stub cannot read %v: it answers %.40q", csrs[i-fs], reply)
			}
		case i < fs:
			r.Regs = append(r.Regs, lockstep.Reg{Number: riscv.F0 + uint8(i), Value: value})
		case i-fs < len(csrs):
			r.CSRs = append(r.CSRs, lockstep.CSR{Number: csrs[i-fs], Value: value})
		default:
			r.NextPriv = rv.Priv(value & 3)
		}
	}
	return nil
}

// readGeneral takes the integer registers and the pc from the reply to g.
func (t *Target) readGeneral(r *lockstep.Record, reply string) error {
	digits := 2 * t.width
	for n := range min(t.pc.Number, 32) + 1 {
		value, ok := gdbrsp.Value(reply[min(n*digits, len(reply)):min((n+1)*digits, len(reply))])
		if !ok || len(reply) < (n+1)*digits {
			return fmt.Errorf("the GDB stub answers %.40q when asked for its registers", reply)
		}
		if r.Next = value; n > 0 && n < t.pc.Number && t.regs[n].Bytes > 0 {
			r.Regs = append(r.Regs, lockstep.Reg{Number: uint8(n), Value: value})
		}
	}
	return nil
}

// Write gives the target the Next, Regs and CSRs of a record, and its NextPriv if it shows that.
func (t *Target) Write(r *lockstep.Record) error {
	var requests, last []string
	for _, reg := range r.Regs {
		if t.regs[reg.Number].Bytes > 0 && (reg.Number < riscv.F0 || t.Shows.Has(lockstep.Floats)) {
			requests = append(requests, t.regs[reg.Number].Write(reg.Value))
		}
	}
	for _, c := range r.CSRs {
		if reg := t.csrs[c.Number]; reg.Bytes > 0 && c.Number == riscv.Mstatus { // a write to fcsr changes it
			last = append(last, reg.Write(c.Value))
		} else if reg.Bytes > 0 {
			requests = append(requests, reg.Write(c.Value))
		}
	}
	if r.Shows.Has(lockstep.NextMode) && t.priv.Bytes > 0 {
		last = append(last, t.priv.Write(uint64(r.NextPriv)))
	}
	return t.Do(slices.Concat(requests, last, []string{t.pc.Write(r.Next)})...)
}

// Copy gives the target a hart's state. It writes only what differs.
func (t *Target) Copy(h *rv.Hart) error {
	var now lockstep.Record
	if err := t.Read(&now, t.Common(h), true); err != nil {
		return err
	}
	want := lockstep.Record{Shows: lockstep.NextMode, Next: h.PC, NextPriv: h.Priv}
	for _, reg := range now.Regs {
		if value := h.Reg(reg.Number); value != reg.Value {
			want.Regs = append(want.Regs, lockstep.Reg{Number: reg.Number, Value: value})
		}
	}
	for _, c := range now.CSRs {
		value, _ := h.CSR(c.Number)
		if c.Number == riscv.Mip { // only what software has set
			value, c.Value = h.CSRs[riscv.Mip], c.Value&0x222
		}
		if value != c.Value || c.Number == riscv.Mstatus {
			want.CSRs = append(want.CSRs, lockstep.CSR{Number: c.Number, Value: value})
		}
	}
	return t.Write(&want)
}

// physically does something to memory by its physical addresses, which are M-mode's.
func (t *Target) physically(h *rv.Hart, do func() error) error {
	if t.physical || h.Priv == rv.Machine || h.CSRs[riscv.Satp] == 0 {
		return do()
	}
	if t.priv.Bytes == 0 {
		return errors.New("unsupported: the guest uses paging, and the GDB stub has neither physical addresses nor a priv register")
	}
	mode, err := t.Ask(t.priv.Read())
	if old, ok := gdbrsp.Value(mode); ok {
		return errors.Join(t.Do(t.priv.Write(uint64(rv.Machine))), do(), t.Do(t.priv.Write(old)))
	}
	return errors.Join(err, errors.New("the GDB stub cannot read priv"))
}
