package gen

import (
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// A scene is what the pieces need to know of the machine's state.
type scene struct {
	mode                 rv.Priv
	status, delegated    uint64 // mstatus and medeleg
	pagesCode, pagesData bool
}

func (s scene) editsPages() bool {
	return s.pagesCode && s.mode == rv.Supervisor && s.status&riscv.StatusTVM == 0
}

// playScene starts and ends in M-mode. It returns the number of pieces.
func (g *generator) playScene(pieces int) int {
	if g.scene = (scene{mode: rv.Machine}); g.Traps {
		g.enter()
	}
	g.chooseMix()
	for left := pieces; left > 0 && g.hasRoom(); {
		n := min(left, 1+g.IntN(40))
		g.loop(n)
		left -= n
	}
	if g.scene.mode != rv.Machine {
		g.leave()
	}
	return pieces
}

func (g *generator) someMode() rv.Priv {
	for {
		if mode := pick(g, rv.Machine, rv.Supervisor, rv.User); g.Has(mode) {
			return mode
		}
	}
}

// enter sets the machine up, and goes to the scene's mode.
func (g *generator) enter() {
	s := &g.scene
	s.mode = g.someMode()
	data := s.mode // whose rights loads and stores have
	if s.mode == rv.Machine && g.oneIn(3) {
		data = g.someMode()
	}
	s.pagesData = g.space != nil && data != rv.Machine && !g.oneIn(4)
	s.pagesCode = s.pagesData && s.mode != rv.Machine
	s.status = g.Uint64()&(riscv.StatusSIE|riscv.StatusSPIE|riscv.StatusMPIE|riscv.StatusSUM|riscv.StatusMXR) | g.Uint64()&g.Uint64()&(riscv.StatusTVM|riscv.StatusTW|riscv.StatusTSR)
	if !g.oneIn(12) {
		s.status |= (1 + g.Uint64N(3)) << 13
	}
	if data != s.mode || s.mode != rv.Machine && g.oneIn(4) { // a return to a lower mode clears it
		s.status |= riscv.StatusMPRV
	}
	s.status &= g.CSRs[riscv.Mstatus].Writable

	g.setCSR("csrrc", riscv.Mstatus, g.CSRs[riscv.Mstatus].Writable&(1<<23-1)&^riscv.StatusMPP)
	g.setVector(riscv.Mtvec, prog.MachineTrap, 0)
	if g.PMPEntries > 0 {
		g.setPMP()
	}
	if g.space != nil {
		g.setPaging(s.pagesData, data)
	}
	if g.Has(rv.Supervisor) {
		g.emit("sfence.vma", x(riscv.Zero), x(riscv.Zero))
		g.delegate()
	}
	for _, c := range []riscv.CSR{riscv.Mcounteren, riscv.Scounteren} {
		g.setCSR("csrrw", c, g.edgeBits(32)&g.CSRs[c].Writable)
	}
	if g.setInterrupts(); s.status&riscv.StatusTSR != 0 { // S-mode's handler could not return
		g.setCSR("csrrw", riscv.Medeleg, 0)
		g.setCSR("csrrw", riscv.Mideleg, 0)
	}

	switch {
	case s.mode == rv.Machine:
		g.setCSR("csrrc", riscv.Mstatus, riscv.StatusMPP)
		g.setCSR("csrrs", riscv.Mstatus, s.status|uint64(data)<<11|g.Uint64()&riscv.StatusMIE)
	case g.Has(rv.Supervisor) && g.oneIn(4):
		g.setCSR("csrrs", riscv.Mstatus, s.status|uint64(s.mode)<<8)
		g.returnFrom(rv.Supervisor)
	default:
		g.setCSR("csrrc", riscv.Mstatus, riscv.StatusMPP)
		g.setCSR("csrrs", riscv.Mstatus, s.status|uint64(s.mode)<<11)
		g.returnFrom(rv.Machine)
	}
}

// delegate gives S-mode random exceptions, less one by which the scene can end.
func (g *generator) delegate() {
	s := &g.scene
	s.delegated = g.edgeBits(16) & g.CSRs[riscv.Medeleg].Writable
	if s.delegated>>(rv.UserCall+rv.Cause(s.mode))&1 != 0 {
		s.delegated &^= 1 << rv.IllegalInstruction
	}
	g.setCSR("csrrw", riscv.Medeleg, s.delegated)
	var moved uint64
	if s.pagesCode && s.mode == rv.User { // S-mode cannot run U-mode's pages
		moved = g.space.alias - g.Base
	}
	g.setVector(riscv.Stvec, prog.SupervisorTrap, moved)
}

// vectorTable is the room for a jump for each interrupt, which comes before a handler.
const vectorTable = 16 * 4

// setVector points a mode's traps at a handler, whose address is moved by so much.
func (g *generator) setVector(c riscv.CSR, handler prog.Label, moved uint64) {
	r := g.temporary()
	if g.Peers&prog.Stranger == 0 && g.oneIn(3) { // vectors are optional, and may need any alignment
		g.address(r, g.vectorsOf(handler), 1)
	} else {
		g.address(r, handler, 0)
	}
	if moved != 0 {
		g.constant(g.scratch, moved)
		g.emit("add", x(r), x(r), x(g.scratch))
	}
	g.emit("csrrw", x(riscv.Zero), number(c), x(r))
}

func (g *generator) vectorsOf(handler prog.Label) prog.Label {
	if g.vectors[handler] == prog.NoLabel {
		g.vectors[handler] = g.newLabel()
	}
	return g.vectors[handler]
}

// of returns the twin, in a mode, of an S-mode CSR.
func of(mode rv.Priv, supervisors riscv.CSR) isa.Operand {
	return number(supervisors + riscv.CSR(mode-rv.Supervisor)<<8)
}

var returns = map[rv.Priv]string{rv.Machine: "mret", rv.Supervisor: "sret"}

// returnFrom emits an mret or sret that leads to the next line.
func (g *generator) returnFrom(mode rv.Priv) {
	next, r := g.newLabel(), g.temporary()
	g.address(r, next, 0)
	g.emit("csrrw", x(riscv.Zero), of(mode, riscv.Sepc), x(r))
	g.emit(returns[mode])
	g.mark(next)
}

// stayInMachineMode is a value of resume.
const stayInMachineMode = 1

// leave goes back to M-mode by an exception that is not delegated.
func (g *generator) leave() {
	g.constant(g.resume, stayInMachineMode)
	if g.scene.delegated>>(rv.UserCall+rv.Cause(g.scene.mode))&1 == 0 {
		g.emit("ecall")
	} else {
		g.emit("csrrw", x(riscv.Zero), number(riscv.Cycle), x(riscv.Zero))
	}
}

func (g *generator) handlers() {
	if !g.Traps {
		return
	}
	g.add(g.Jump(prog.End))
	first := len(g.lines)
	if g.Has(rv.Supervisor) {
		g.handler(rv.Supervisor, prog.SupervisorTrap)
	}
	g.handler(rv.Machine, prog.MachineTrap)
	for i := first; i < len(g.lines); i++ {
		g.lines[i].Role = prog.Handler
	}
}

// handler turns all interrupts off after one. After an exception it goes on
// four bytes later, or else as resume says.
func (g *generator) handler(mode rv.Priv, entry prog.Label) {
	if table := g.vectors[entry]; table != prog.NoLabel {
		g.add(prog.Line{Kind: prog.Mark, Label: table, Value: vectorTable})
		for range rv.MachineExternal.Number() + 1 {
			g.add(g.Jump(entry))
		}
	}
	alignment := int64(4)
	if g.Peers&prog.Stranger != 0 { // it may ask for more
		alignment = 256
	}
	interrupted, back, zero, scratch := g.newLabel(), g.newLabel(), x(riscv.Zero), x(g.scratch)
	g.add(prog.Line{Kind: prog.Mark, Label: entry, Value: alignment})
	if g.HasCSR(riscv.Mtval) {
		g.emit("csrrs", scratch, of(mode, riscv.Stval), zero) // for cores that show no CSR
	}
	g.emit("csrrs", scratch, of(mode, riscv.Scause), zero)
	g.emit("blt", scratch, zero, isa.Ahead(0))
	g.lines[len(g.lines)-1].Label = interrupted
	g.emit("csrrs", scratch, of(mode, riscv.Sepc), zero)
	g.emit("addi", scratch, scratch, isa.Imm(4))
	g.branch("beqz", g.resume, back)
	if mode == rv.Machine && g.Has(rv.User) {
		elsewhere := g.newLabel()
		g.emit("andi", x(g.resume), x(g.resume), isa.Imm(^stayInMachineMode))
		g.branch("bnez", g.resume, elsewhere)
		g.emit("jr", scratch)
		g.mark(elsewhere)
	}
	g.emit("mv", scratch, x(g.resume))
	g.mark(back)
	g.emit("csrrw", zero, of(mode, riscv.Sepc), scratch)
	g.emit(returns[mode])
	g.mark(interrupted)
	g.emit("csrrw", zero, of(mode, riscv.Sie), zero)
	g.emit(returns[mode])
}

// request emits a privileged instruction, which the scene's mode may not be allowed.
func (g *generator) request() {
	in, mode := g.drawFrom(prog.Request), g.scene.mode
	switch {
	case in.Request == riscv.MachineReturn && mode == rv.Machine:
		g.setCSR("csrrs", riscv.Mstatus, riscv.StatusMPP)
		g.returnFrom(mode)
	case in.Request == riscv.SupervisorReturn && mode == rv.Supervisor:
		g.setCSR("csrrs", riscv.Sstatus, riscv.StatusSPP)
		g.returnFrom(mode)
	case in.Request == riscv.SupervisorReturn && mode == rv.Machine && g.Has(rv.Supervisor): // it would end the scene
	case in.Request == riscv.WaitForInterrupt:
		g.wait(in)
	default:
		g.place(in)
	}
}
