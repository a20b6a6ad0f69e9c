package qemu

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/gdbrsp"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A leader is QEMU with its own devices. It is a lockstep.Racer.
type leader struct {
	machine
	translator
	// mayRun, if not nil, is asked before QEMU runs more than a step.
	mayRun func() (bool, error)

	tap    *proc.Tap
	keys   *os.File
	dumps  dumpReader
	buffer []byte
	text   []byte // the part of it that is yet to be read

	ahead     int  // 0 for one step at a time
	running   bool // the stub owes a reply
	stepping  bool
	braking   bool
	exited    bool
	drowsy    bool // it was stopped in a wfi, and has not been seen to go on
	overslept bool // and it is to be woken
	nap       time.Duration
	finisher  string // the watchpoint that keeps QEMU from ending before it is inspected
}

// longestNap is how long a wfi may wait for an interrupt. Each wait in vain halves that.
const longestNap = 128 * time.Millisecond

func (l *leader) Traits() lockstep.Traits {
	t := l.traits()
	t.Shows = lockstep.NextPC | lockstep.Registers | lockstep.Floats | lockstep.CSRs | lockstep.Traps | lockstep.Causes | lockstep.TrapValues
	t.CSRs = []riscv.CSR{
		riscv.Mstatus, riscv.Mip, riscv.Mie, riscv.Mideleg, riscv.Medeleg, riscv.Mtvec, riscv.Stvec, riscv.Mepc, riscv.Sepc,
		riscv.Mcause, riscv.Scause, riscv.Mtval, riscv.Stval, riscv.Mscratch, riscv.Sscratch, riscv.Satp,
	}
	rest := "fcsr, PMP and others"
	if l.version >= 1000 {
		t.CSRs, rest = append(t.CSRs, riscv.Fcsr), "PMP and others"
	}
	t.Notes = []string{"QEMU's log has the CSRs of traps, interrupts and paging; " + rest + " are compared when read, and at the intervals"}
	return t
}

func (l *leader) Start(shadow *board.Board) error {
	l.Close()
	*l = leader{machine: l.machine, nap: longestNap, buffer: make([]byte, 256<<10)}
	items, single := "cpu,nochain,int", []string{"-accel", "tcg,one-insn-per-tb=on"}
	if l.dumps.last = " x31/"; l.spec.ISA.Has(riscv.F) {
		items, l.dumps.last = items+",fpu", " f31/"
	}
	if l.version < 801 {
		single = []string{"-singlestep"}
	}
	// With -icount time is a count of instructions, as on our board. It must not skip
	// over waits (sleep=off), since a timer that is set to never would overflow it.
	args := append(single, "-icount", "shift=0", "-rtc", "base=1970-01-01,clock=vm", "-d", items, "-D", "/proc/self/fd/5",
		"-chardev", "socket,id=keys,fd=6", "-serial", "chardev:keys")
	if disk := l.spec.Disk; disk != "" && l.spec.Leads {
		args = append(args, "-global", "virtio-mmio.force-legacy=false",
			"-drive", "if=none,id=disk,snapshot=on,format=raw,file.driver=file,file.locking=off,file.filename="+strings.ReplaceAll(disk, ",", ",,"),
			"-device", "virtio-blk-device,drive=disk,bus=virtio-mmio-bus.0,event_idx=off,indirect_desc=off")
	}
	tap, log, err := proc.NewTap()
	if err != nil {
		return err
	}
	l.tap = tap
	l.atEnd(tap.Close)
	keys, serial, err := proc.SocketPair()
	if err != nil {
		return errors.Join(err, log.Close())
	}
	l.keys = keys
	l.atEnd(func() { keys.Close() })
	go io.Copy(io.Discard, keys) // the shadow's board prints the same
	if err := l.launch(shadow, args, log, serial); err != nil {
		return err
	}
	l.begin(shadow.Hart, l.Traits())
	if !l.spec.Leads {
		return nil
	}
	l.serveHTIF(shadow)
	requests := []string{"Qqemu.sstep=1"} // interrupts and timers go on during a step
	if p, ok := shadow.Map.Find(board.Finisher); ok {
		l.finisher = fmt.Sprintf("2,%x,4", p.Base)
		requests = append(requests, "Z"+l.finisher)
	}
	return l.Explain(l.Do(requests...))
}

// serveHTIF passes on the answers of the shadow's HTIF, which the virt machine lacks.
func (l *leader) serveHTIF(shadow *board.Board) {
	if mark := shadow.OnDMA; shadow.HTIF != nil && l.spec.Disk == "" {
		shadow.OnDMA = func(address uint64, data []byte) {
			if mark(address, data); shadow.Map.RAM.Contains(address, 1) {
				copy(l.ram[address-ramBase:], data)
			}
		}
	}
}

func (l *leader) AtRest() bool { return !l.running && l.given == len(l.queue) }

func (l *leader) Race(ahead int) error {
	if l.ahead = ahead; ahead > 0 {
		l.tap.Resize(ahead * shortestDump * 3 / 4)
	} else if l.running {
		l.brake()
	}
	return nil
}

// shortestDump is a bound, in bytes.
const shortestDump = 700

func (l *leader) brake() {
	if !l.braking {
		l.braking = true
		_ = l.Break() // if QEMU has ended, its log says so
	}
}

func (l *leader) Inspect() (*lockstep.Record, error) {
	if l.exited {
		return nil, nil
	}
	return l.machine.Inspect()
}

func (l *leader) Next() (*lockstep.Record, error) {
	for console := &l.Shadow.Console; console.Ready() && l.spec.Leads; {
		_, _ = l.keys.Write([]byte{console.Get()}) // as above
	}
	for idle := 0; l.given == len(l.queue); idle++ {
		if l.queue, l.given = l.queue[:0], 0; l.exited || idle > 10_000 {
			return nil, l.Explain(errors.New("it runs no instruction"))
		}
		if err := l.advance(); err != nil {
			return nil, l.Explain(err)
		}
	}
	l.given++
	return &l.queue[l.given-1], nil
}

// advance takes in the next thing that QEMU does.
func (l *leader) advance() error {
	if !l.running {
		if err := l.resume(); err != nil {
			return err
		}
	}
	const slice = 500 * time.Microsecond
	stopped := false
	for waited := time.Duration(0); ; {
		if found, err := l.parse(); found || err != nil {
			return err
		}
		wait, start := slice, time.Now()
		if stopped || l.braking || l.stepping {
			wait = 0
		}
		switch n, err := l.fill(wait); {
		case err == io.EOF:
			l.exited, l.running = true, false
			l.lose()
			return nil
		case err != nil:
			return err
		case n > 0:
			continue
		case stopped:
			return l.rest()
		}
		// Once the stub has said that QEMU has stopped, all of the log is in the pipe.
		var err error
		if stopped, err = l.replied(slice - wait + 20*time.Microsecond); err != nil && l.child.Outcome() == nil {
			return err
		}
		if waited += min(time.Since(start), 20*slice); waited > l.spec.Patience {
			return proc.Silence(l.spec.Patience)
		}
		if !stopped && (l.drowsy || l.began && lockstep.Peek(l.hart) == lockstep.WFI) && (waited > l.nap || l.hart.CSRs[riscv.Mie] == 0) && !l.braking {
			l.overslept, l.nap = true, l.nap/2
			l.brake()
		}
	}
}

func (l *leader) resume() error {
	if l.overslept {
		if err := l.wake(); err != nil {
			return err
		}
	}
	if l.stepping = l.ahead == 0; l.mayRun != nil {
		may, err := l.mayRun()
		if l.stepping = l.stepping || !may; err != nil {
			return err
		}
	}
	l.running, l.braking, l.overslept = true, false, false
	if l.stepping {
		return l.Send("s")
	}
	return l.Send("c")
}

func (l *leader) fill(wait time.Duration) (int, error) {
	kept := copy(l.buffer, l.text)
	room := min(len(l.buffer), kept+max(l.ahead*shortestDump/4, 4096))
	n, err := l.tap.Take(l.buffer[kept:room], wait)
	l.text = l.buffer[:kept+n]
	return n, err
}

// parse takes in a dump or a trap, if a whole one has come.
func (l *leader) parse() (found bool, err error) {
	if len(l.text) == 0 {
		return false, nil
	}
	var n int
	if l.text[0] == ' ' {
		if n, err = l.dumps.read(l.text, &l.state); n > 0 {
			l.arrive(true)
		}
	} else if n = bytes.IndexByte(l.text, '\n') + 1; n > 0 {
		var trap lockstep.Record
		if trap, err = parseTrap(l.text[:n]); err == nil {
			l.trap(trap)
			l.nap = longestNap
		}
	} else if len(l.text) > longestDump {
		err = errGarbage
	}
	if err != nil {
		return false, fmt.Errorf("%w: %.60q", err, l.text)
	}
	l.text, l.drowsy = l.text[n:], l.drowsy && n == 0
	return n > 0, nil
}

// rest takes in the state at which QEMU has stopped.
func (l *leader) rest() error {
	reply, err := l.Receive()
	if l.running = false; gdbrsp.IsExit(reply) || err == io.EOF {
		l.exited = true
		l.lose()
		return nil
	} else if err != nil || !gdbrsp.IsStop(reply) {
		return errors.Join(err, fmt.Errorf("its GDB stub says %.40q", reply))
	}
	var now lockstep.Record
	if err := l.Read(&now, l.Has(l.logged), true); err != nil {
		return err
	}
	// QEMU sleeps with its pc past the wfi. One that it has not run yet may still trap.
	l.drowsy = l.drowsy || l.began && len(l.traps) == 0 && lockstep.Peek(l.hart) == lockstep.WFI && now.Next != l.hart.PC
	l.overslept = l.overslept && l.drowsy
	l.take(&now)
	l.dumps.forget()
	l.arrive(false)
	if strings.Contains(reply, "watch:") {
		l.foretell()
		return l.Do("z" + l.finisher)
	}
	return nil
}
