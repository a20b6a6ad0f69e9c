package monitor

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/gdbrsp"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// GDB's numbers for the registers after x31.
const (
	gdbPC    = 32
	gdbFloat = 33
	gdbCSR   = 65
	gdbPriv  = gdbCSR + riscv.CSRs
)

// ServeGDB lets GDB drive the session. If GDB detaches, the guest runs on.
func (s *Session) ServeGDB(ctx context.Context, conn io.ReadWriter) error {
	err := gdbrsp.Serve(ctx, conn, debuggee{s})
	if err == gdbrsp.ErrDetached {
		s.remove(func(*point) bool { return true })
		s.Resume(ctx, Forever)
		return nil
	}
	return err
}

// A debuggee is a session as a [gdbrsp.Target].
type debuggee struct{ *Session }

func (d debuggee) Layout() gdbrsp.Layout {
	h, xlen := d.Board.Hart, d.Board.XLEN()
	isa := h.Config().ISA
	var cpu, fpu, csrs []gdbrsp.RegisterSlot
	add := func(group *[]gdbrsp.RegisterSlot, name string, number, bits int, kind string) {
		*group = append(*group, gdbrsp.RegisterSlot{Name: name, Number: number, Bits: bits, Type: kind})
	}
	for r := range 32 {
		add(&cpu, riscv.RegisterNames[r], r, xlen, "int")
		if isa.Has(riscv.D) {
			add(&fpu, riscv.RegisterNames[32+r], gdbFloat+r, 64, "ieee_double")
		} else if isa.Has(riscv.F) {
			add(&fpu, riscv.RegisterNames[32+r], gdbFloat+r, 32, "ieee_single")
		}
	}
	add(&cpu, "pc", gdbPC, xlen, "code_ptr")
	for csr := range riscv.CSR(riscv.CSRs) {
		if _, ok := h.CSR(csr); ok {
			add(&csrs, strings.Replace(csr.String(), "0x", "csr", 1), gdbCSR+int(csr), xlen, "int")
		}
	}
	groups := []gdbrsp.RegisterGroup{
		{Name: "org.gnu.gdb.riscv.cpu", Slots: cpu},
		{Name: "org.gnu.gdb.riscv.fpu", Slots: fpu},
		{Name: "org.gnu.gdb.riscv.csr", Slots: csrs},
		{Name: "org.gnu.gdb.riscv.virtual", Slots: []gdbrsp.RegisterSlot{{Name: "priv", Number: gdbPriv, Bits: xlen, Type: "int"}}},
	}
	return gdbrsp.Layout{
		Architecture: fmt.Sprint("riscv:rv", xlen),
		Groups:       slices.DeleteFunc(groups, func(g gdbrsp.RegisterGroup) bool { return g.Slots == nil }),
	}
}

func (d debuggee) Register(number int) (value uint64) {
	switch h := d.Board.Hart; {
	case number < gdbPC:
		value = h.Reg(uint8(number))
	case number == gdbPC:
		value = h.PC
	case number < gdbCSR:
		value = h.Reg(riscv.F0 + uint8(number-gdbFloat))
	case number < gdbPriv:
		value, _ = h.CSR(riscv.CSR(number - gdbCSR))
	default:
		value = uint64(h.Priv)
	}
	return value
}

func (d debuggee) SetRegister(number int, value uint64) {
	h := d.Board.Hart
	switch config := h.Config(); {
	case number < gdbPC:
		h.SetReg(uint8(number), value)
	case number == gdbPC:
		h.PC = value
	case number < gdbCSR:
		if !config.ISA.Has(riscv.D) {
			value |= riscv.Box
		}
		h.SetReg(riscv.F0+uint8(number-gdbFloat), value)
	case number < gdbPriv:
		h.SetCSR(riscv.CSR(number-gdbCSR), value)
	case value <= uint64(rv.Machine) && config.Has(rv.Priv(value)):
		h.SetPriv(rv.Priv(value))
	}
}

func (d debuggee) Read(address uint64, data []byte) error  { return d.read(address, data) }
func (d debuggee) Write(address uint64, data []byte) error { return d.write(address, data) }

func (d debuggee) Insert(p gdbrsp.Point) {
	added := &point{address: p.Address, fromGDB: &p}
	if p.Kind >= gdbrsp.WriteWatch {
		added.size, added.loads, added.stores = max(p.Size, 1), p.Kind != gdbrsp.WriteWatch, p.Kind != gdbrsp.ReadWatch
	}
	d.add(added)
}

func (d debuggee) Remove(p gdbrsp.Point) {
	d.remove(func(other *point) bool { return other.fromGDB != nil && *other.fromGDB == p })
}

func (d debuggee) Resume(ctx context.Context, step bool) gdbrsp.Halt {
	n := uint64(Forever)
	if step {
		n = 1
	}
	switch e := d.Session.Resume(ctx, n); {
	case e.Stop == board.Stuck:
		return gdbrsp.Halt{Signal: gdbrsp.Aborted}
	case d.Failed():
		return gdbrsp.Halt{Code: uint8(min(d.Board.Code, 255))}
	case e.Ended():
		return gdbrsp.Halt{}
	case e.watchpoints != nil:
		return gdbrsp.Halt{Signal: gdbrsp.Trapped, Watch: e.watchpoints[0].fromGDB}
	case e.Stop == board.Cancelled || e.IsFinal():
		return gdbrsp.Halt{Signal: gdbrsp.Interrupted}
	}
	return gdbrsp.Halt{Signal: gdbrsp.Trapped}
}

// Command obeys those of the monitor's commands that only look. Any local user can connect, so none touches a file.
func (d debuggee) Command(ctx context.Context, line string) string {
	if name, _ := cutWord(line); !slices.Contains([]string{"info", "x", "dis", "p"}, name) {
		return "the commands are info, x, dis and p\n"
	}
	var output strings.Builder
	m := Monitor{Session: d.Session, Screen: &Screen{Writer: &output}}
	if err := m.obey(ctx, line); err != nil {
		fmt.Fprintln(&output, err)
	}
	return output.String()
}
