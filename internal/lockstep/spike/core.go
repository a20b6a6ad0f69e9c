package spike

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/textfile"
)

// Kind is a stock Spike, which we start.
var Kind = &lockstep.Kind{Name: "spike", Role: lockstep.MustLead, Starts: true, TakesArgs: true, Open: open}

// A core is Spike, read through its log. Nothing can be told to a running Spike,
// but it repeats itself exactly, so it is started again when it must change:
//
//   - With -l at the first trap. Only that shows traps, and it halves the speed.
//   - With a nop for a wfi that nothing will end, as any core may go on from one.
type core struct {
	ctx     context.Context
	spec    lockstep.Spec
	program string
	shadow  *board.Board

	image   *executable
	memory  string // the flag
	verbose bool
	process *process
	log     *logReader

	stall   time.Duration // the least silence after which Spike is asked what it is doing
	booted  bool
	given   digest
	waits   map[uint64]wait // by the pc of a wfi
	waiting uint64          // the physical address of the wfi that was the last step, or 0
}

// A wait is what has become of a wfi.
type wait uint8

const (
	untried wait = iota
	ended
	patched
)

// A digest sums up some records.
type digest struct{ count, sum uint64 }

func (d *digest) add(r *lockstep.Record) {
	d.count, d.sum = d.count+1, d.sum*31+r.PC
	if len(r.Regs) > 0 {
		d.sum += r.Regs[0].Value
	}
}

func open(ctx context.Context, spec lockstep.Spec) (lockstep.Core, error) {
	program, err := proc.Find(spec.Program, "spike", "build it from riscv-software-src/riscv-isa-sim, or name it with -ref-bin")
	if spec.Disk != "" {
		err = errors.New("unsupported: Spike has no disk; use -initrd")
	}
	return &core{ctx: ctx, spec: spec, program: program}, err
}

func (c *core) Traits() lockstep.Traits {
	t := traits("Spike", true)
	t.Profile = "spike"
	return t
}

func (c *core) Start(shadow *board.Board) error {
	c.shadow, c.stall = shadow, 60*time.Millisecond
	c.booted, c.given, c.waits, c.waiting = false, digest{}, map[uint64]wait{}, 0
	if err := c.prepare(shadow); err != nil {
		return err
	}
	return c.launch()
}

func (c *core) Next() (*lockstep.Record, error) {
	for console := &c.shadow.Console; console.Ready(); {
		_, _ = c.process.keyboard.Write([]byte{console.Get()}) // if Spike has ended, its log says so
	}
	for {
		r, err := c.log.Next()
		switch h := c.shadow.Hart; {
		case err == io.EOF && c.halts():
		case err != nil:
			err = c.revive(err)
		case r.Gaps && c.booted && r.PC != h.PC && !c.halts():
			c.verbose = true
		default:
			c.booted = c.booted || r.PC == h.PC
			c.given.add(r)
			if r.Word == nop && c.waits[r.PC] == patched {
				r.Word = lockstep.WFI
			}
			if c.waiting = 0; r.Word == lockstep.WFI && c.waits[r.PC] == untried {
				if c.waiting, _ = h.Translate(r.PC); r.Shows.Has(lockstep.NextPC) {
					c.waits[r.PC], c.waiting = ended, 0
				}
			}
			return r, nil
		}
		if err == nil {
			err = c.replay()
		}
		if err != nil {
			return nil, err
		}
	}
}

// halts reports whether the next instruction ends the run, so that its trap needs no record.
func (c *core) halts() bool {
	h := c.shadow.Hart
	return slices.Contains(h.Config().Halts, lockstep.Peek(h))
}

// revive returns nil if Spike's log has ended for a reason that another start can mend.
func (c *core) revive(err error) error {
	p := c.process
	switch {
	case !p.stalled && err == io.EOF && p.Outcome() != nil && p.Outcome().Success() && c.booted:
		return io.EOF
	case errors.As(err, new(*textfile.Error)) && (p.Outcome() == nil || p.Outcome().Success()):
		return err
	case errors.Is(err, proc.ErrSilent), !p.stalled:
		return p.Explain(err)
	case c.waiting != 0 && c.image.replace(c.waiting, lockstep.WFI, nop):
		c.waits[c.shadow.Hart.PC-4], c.waiting = patched, 0
	case !c.verbose:
		c.verbose = true
	case c.stall < c.spec.Patience:
		c.stall = c.spec.Patience
	default:
		return fmt.Errorf("spike: %w; if it waits in a wfi with nothing pending, it cannot be woken", proc.Silence(c.stall))
	}
	return nil
}

// replay starts Spike again, and skips the records that have been given.
func (c *core) replay() error {
	if err := c.launch(); err != nil {
		return err
	}
	var again digest
	for again.count < c.given.count {
		r, err := c.log.Next()
		if err != nil && c.process.stalled && c.stall < c.spec.Patience {
			c.stall = c.spec.Patience
			return c.replay()
		} else if err != nil {
			return c.process.Explain(err)
		}
		again.add(r)
	}
	if again != c.given {
		return errors.New("spike had to be started again, and has not repeated its run")
	}
	return nil
}

func (c *core) Close() {
	if p := c.process; p != nil {
		p.Kill()
		p.tap.Close()
		p.keyboard.Close()
		c.process = nil
	}
}

// A process is one start of Spike. Reading it gives its log.
type process struct {
	*proc.Child
	core     *core
	tap      *proc.Tap
	keyboard *os.File
	spoke    bool
	stalled  bool // it was asked to end, which is the only way to see the end of its log
}

// Read tells a stall by CPU time, so that a Spike that is starved is left alone.
func (p *process) Read(data []byte) (int, error) {
	const slice = 20 * time.Millisecond
	c := p.core
	var before time.Duration
	for waited := time.Duration(0); ; waited += slice {
		if n, err := p.tap.Take(data, slice); n > 0 || err != nil {
			p.spoke = true
			return n, err
		}
		if waited == 0 {
			before = p.CPUTime()
		}
		// A new start repeats the run so far, so a wait for an interrupt may take as long.
		worth := c.stall
		if c.shadow.Hart.CSRs[riscv.Mie] != 0 {
			worth = max(worth, before)
		}
		if late := waited >= c.spec.Patience; p.spoke && !p.stalled && (late || p.CPUTime()-before >= worth) {
			p.Terminate()
			p.stalled, waited = true, 0
		} else if late {
			return 0, proc.Silence(c.spec.Patience)
		}
	}
}
