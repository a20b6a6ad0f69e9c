package reference

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/rv"
)

// A server answers the requests of one library.
type server struct {
	link
	config  Config
	display io.Writer
	layout  *difftest.Layout // nil until it is known
	mirror  mirror
	*runner // nil until a step is needed

	// A forced page fault is refused if it keeps coming at one address.
	forcedAt, forced uint64
}

// Serve answers the library that started this process, until its host has gone.
// It reports a failure before the library ends the host.
func Serve(config Config, display io.Writer, report func(error)) error {
	shared, err := proc.Share(os.NewFile(sharedFile, "shared memory"), sharedSize)
	if err != nil {
		return err
	}
	_ = os.WriteFile("/proc/self/comm", []byte("concord"), 0) // for ps, which would show the number of a file
	s := &server{link: link{socket: openSocket(), shared: shared}, config: config, display: display}
	for s.receive() {
		err := s.answer()
		if err != nil && s.err == nil {
			report(err)
			s.reply(fail, 0)
			break
		}
		if s.reply(done, 0); s.runner != nil {
			s.prepare()
		}
	}
	return nil
}

func (s *server) answer() error {
	r := request(s.header[fRequest])
	if r == refusedRequest {
		refusal := refusals[s.argument(0)]
		return fmt.Errorf("the host calls %s, but %s is unsupported", refusal.name, refusal.what)
	}
	if err := s.findLayout(r); err != nil {
		return err
	}
	if err := s.openMirror(); err != nil {
		return err
	}
	switch r {
	case initRequest, detectRequest:
		return nil
	case memoryRequest:
		return s.copyMemory(s.argument(0), s.argument(1), s.argument(2), s.argument(3)&1)
	case flashRequest:
		return s.loadFlash(s.argument(0), s.argument(1))
	}

	if err := s.startRunner(); err != nil {
		return err
	}
	if r == execRequest && s.deliverPrepared() {
		return nil
	}
	if err := s.rewind(); err != nil {
		return err
	}
	switch r {
	case execRequest:
		s.stepInEarnest()
	case interruptRequest:
		s.raise(rv.Trap{Cause: s.cause(s.argument(0))})
	case guidedRequest:
		if err := s.guide(); err != nil {
			return err
		}
	case pendingRequest:
		s.setLines()
	case csrsRequest:
		s.copyCSRs()
		s.publish()
		return nil
	case displayRequest:
		s.show()
		s.publish()
		return nil
	}
	s.runAhead()
	s.deliver()
	return nil
}

// cause takes mcause. The hosts of RV32 mark an interrupt in either place.
func (s *server) cause(value uint64) rv.Cause {
	if value>>63 != 0 || value>>(s.layout.XLEN-1) != 0 {
		return rv.Interrupt | rv.Cause(value&63)
	}
	return rv.Cause(value & 63)
}

// findLayout settles the layout as soon as the configuration or the host tells it.
func (s *server) findLayout(r request) (err error) {
	said := 0
	if r == initRequest {
		said = int(uint32(s.argument(0)))
	}
	switch size := cmp.Or(int(s.header[fBlockSize]), said); {
	case s.layout != nil:
	case s.config.Layout != "":
		s.layout, err = difftest.ParseLayout(s.config.Layout)
	case size != 0:
		if s.layout = difftest.OfSize(size); s.layout == nil {
			err = fmt.Errorf("a register block of %d bytes is unsupported, as are H, V, matrix and trigger state; the layouts are %s", size, difftest.Names())
		}
	case r == detectRequest && s.argument(1)&1 == difftest.ToLibrary:
		s.layout, err = s.detect(s.argument(0))
	case r != initRequest && r != memoryRequest && r != flashRequest:
		err = errors.New("the layout is unknown until the host has copied its registers in; make the library with -layout")
	}
	switch {
	case err != nil || s.layout == nil:
		return err
	case said != 0 && said != s.layout.Size:
		return fmt.Errorf("the host's register block has %d bytes, but the library was made for %s, which has %d", said, s.layout.Name, s.layout.Size)
	case s.header[fBlockSize] == 0:
		return s.reset()
	}
	return nil
}

// detect finds the layout of a block at reset, by where it holds the pc. It reads no further than that.
func (s *server) detect(address uint64) (*difftest.Layout, error) {
	for _, l := range difftest.Layouts() {
		if l.Floats && l.Name != "xs+fcsr" {
			continue // NEMU's block is followed by a spare word, which can take fcsr
		}
		block := s.fetch(address, l.PC+l.XLEN/8)
		if pc := l.Get(block, l.PC); pc == 0 || pc%rv.PageSize != 0 || pc >= mostMemory || l.Mode != 0 && l.Get(block, l.Mode) != uint64(rv.Machine) {
			continue
		}
		const alwaysDelegated = 0x444
		if at, ok := l.Offset(riscv.Mideleg); ok && l.Get(block, at)&alwaysDelegated != 0 {
			return nil, errors.New("the host has the H extension, which is unsupported")
		} else if l.Floats && s.header[fHarness] != 0 {
			return nil, errors.New("the host does not say whether its block holds fcsr; make the library with -layout xs or -layout xs+fcsr")
		}
		return l, nil
	}
	return nil, fmt.Errorf("the host's registers fit no layout at reset; make the library with -layout, one of %s", difftest.Names())
}

// reset gives the library the state of a new hart.
func (s *server) reset() error {
	config, err := s.config.hart(s.layout)
	if err != nil {
		return err
	}
	m, err := s.config.board(s.layout)
	if err != nil {
		return err
	}
	nothing, _ := rv.NewMemory()
	r := newRunner(&s.link, s.layout, config, nothing, nil)
	r.hart.PC = cmp.Or(m.Reset, m.RAM.Base)
	s.set(fBlockSize, uint64(s.layout.Size))
	s.set(fPC, s.inData(blockAt+s.layout.PC))
	r.publish()
	return nil
}

// startRunner makes a hart from all that the library holds, unless there is one.
func (s *server) startRunner() error {
	if s.runner != nil {
		return nil
	}
	if strayFS(s.layout, s.header.block()) != 0 {
		s.layout.Profile = "nutshell-host"
	}
	config, err := s.config.hart(s.layout)
	if err != nil {
		return err
	}
	regions, err := s.config.regions(s.layout, s.header[fRAMSize], s.header[fFlashSize])
	if err != nil {
		return err
	}
	memory, err := rv.NewMemory(regions...)
	if err != nil {
		return err
	}
	if err := s.readMirror(memory); err != nil {
		return err
	}
	s.runner = newRunner(&s.link, s.layout, config, memory, &s.mirror)
	_, err = binary.Decode(s.fetch(s.inData(csrsAt), 8*riscv.CSRs), binary.LittleEndian, s.known.CSRs[:])
	return err
}

// guide takes a step at which the host's core had a page fault. It may have come
// from an entry that is stale by now, so the hart takes it too if it could have.
func (s *server) guide() error {
	const mostForced = 4
	var guide struct{ Forced, Cause, Mtval, Stval uint64 }
	if _, err := binary.Decode(s.fetch(s.argument(0), binary.Size(guide)), binary.LittleEndian, &guide); err != nil {
		return err
	}
	trap := rv.Trap{Cause: rv.Cause(guide.Cause), Value: guide.Mtval}
	if s.hart.Priv < rv.Machine && s.hart.CSRs[riscv.Medeleg]>>(guide.Cause&63)&1 != 0 {
		trap.Value = guide.Stval
	}
	paged := s.pagesFor(trap.Cause)
	s.stepInEarnest()
	c := s.commit
	reached := func(address uint64, size uint8) bool { return trap.Value-address < uint64(size) }
	possible := map[rv.Cause]bool{
		rv.FetchPageFault: reached(c.PC, 4),
		rv.LoadPageFault:  reached(c.Load.Address, c.Load.Size),
		rv.StorePageFault: reached(c.Store.Address, c.Store.Size),
	}[trap.Cause] || c.Trapped && c.Trap.Value == trap.Value
	if guide.Forced&1 == 0 || !paged || !possible || c.Trapped && c.Trap.Cause == trap.Cause {
		return nil
	}
	if s.forced++; s.forcedAt != trap.Value {
		s.forcedAt, s.forced = trap.Value, 1
	}
	if s.forced > mostForced {
		return nil
	}
	if err := s.restart(); err != nil {
		return err
	}
	s.raise(trap)
	return nil
}

// setLines takes the interrupts that the host's devices hold pending.
func (s *server) setLines() {
	lines := s.fetch(s.argument(0), 5)
	for i, c := range [...]rv.Cause{rv.MachineExternal, rv.MachineTimer, rv.MachineSoftware, rv.SupervisorExternal, rv.SupervisorTimer} {
		s.hart.SetLine(c, lines[i] != 0)
	}
	s.commit = rv.Commit{ChangedCSRs: true}
	s.recordAll()
}

// copyCSRs copies a word for each number.
func (s *server) copyCSRs() {
	const size = 8 * riscv.CSRs
	if s.argument(1)&1 == difftest.FromLibrary {
		for c := range riscv.CSR(riscv.CSRs) {
			value, _ := s.hart.CSR(c)
			binary.LittleEndian.PutUint64(s.buffer()[8*int(c):], value)
		}
		s.move(s.argument(0), s.inShared(bufferAt), size)
		s.flush()
		return
	}
	words := s.fetch(s.argument(0), size)
	for c := riscv.CSR(riscv.CSRs - 1); c > 0; c-- { // so an address comes before the lock on it
		if !isView(c) {
			s.hart.SetCSR(c, binary.LittleEndian.Uint64(words[8*int(c):]))
		}
	}
}

// show prints the registers.
func (s *server) show() {
	var text strings.Builder
	count := 0
	add := func(name string, value uint64) {
		count++
		after := " "
		if count%4 == 0 {
			after = "\n"
		}
		fmt.Fprintf(&text, "%8s: 0x%0*x%s", name, s.layout.XLEN/4, value, after)
	}
	for r := range uint8(s.layout.Registers()) {
		add(riscv.RegisterNames[r], s.hart.Reg(r))
	}
	add("pc", s.hart.PC)
	add("mode", uint64(s.hart.Priv))
	for _, slot := range s.layout.CSRs {
		value, _ := s.hart.CSR(slot.CSR)
		add(slot.CSR.String(), value)
	}
	fmt.Fprintln(s.display, strings.TrimRight(text.String(), " \n"))
}
