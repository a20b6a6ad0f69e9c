package qemu

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/concord-verify/concord/internal/gdbrsp"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A leaper is a follower that also runs freely. QEMU cannot be told to run so
// many instructions, but it can count them. So it is stopped by a breakpoint, or
// after the time that they should take. For a short way it is slowed down, by
// making it write a log to nowhere.
type leaper struct {
	follower
	fresh bool // in 7.2 the count jumps when QEMU first runs
	gear  int
	rates [len(gears)]float64 // in instructions a second, as last seen

	hot, period uint64 // a pc that comes round often, and the instructions of a round
}

// gears holds the logs that slow QEMU, the fastest first, with the shortest leap and a first guess at the rate for each.
var gears = [...]struct {
	log      string
	shortest uint64
	rate     float64
}{{"none", 50_000, 1e9}, {"exec,nochain", 5_000, 2e7}, {"cpu,fpu,nochain", 0, 5e5}}

func (l *leaper) Traits() lockstep.Traits {
	t := l.follower.Traits()
	t.CSRs = slices.DeleteFunc(slices.Clone(t.CSRs), func(n riscv.CSR) bool { return slices.Contains(lockstep.Withheld, n) })
	t.Notes = []string{"only the built-in core runs the instructions that use devices, counters, mie or mip, and takes interrupts"}
	return t
}

func (l *leaper) Start(shadow *board.Board) error {
	l.Close()
	l.gear, l.fresh = 0, true
	if err := l.launch(shadow, []string{"-icount", "shift=0", "-no-shutdown", "-D", "/dev/null"}); err != nil {
		return err
	} else if l.Instret.Bytes == 0 {
		return errors.New("unsupported: -every needs QEMU's minstret, which its GDB stub does not show")
	}
	return nil
}

// position returns QEMU's count of instructions, and its pc.
func (l *leaper) position() (count, pc uint64, err error) {
	replies, err := l.AskAll(l.Instret.Read(), l.PC().Read())
	if err != nil {
		return 0, 0, err
	}
	count, _ = gdbrsp.Value(replies[0])
	pc, _ = gdbrsp.Value(replies[1])
	return count, pc, nil
}

func (l *leaper) Leap(leap lockstep.Leap) (ran, pc uint64, err error) {
	before, pc, err := l.position()
	if err != nil {
		return 0, 0, l.Explain(err)
	}
	const fewRounds = 32
	if leap.Bound && leap.Stop == l.hot && leap.Most > fewRounds*l.period { // a breakpoint would stop it in every round
		leap.Bound, leap.Wish = false, min(leap.Wish, leap.Most/4+1)
		leap.Careful = leap.Most < 1<<24
	}
	var took time.Duration
	step := l.fresh || leap.Most == 1 || leap.Bound && pc == leap.Stop
	if l.fresh = false; step {
		_, err = l.Ask("s")
	} else {
		took, err = l.run(leap)
	}
	var after uint64
	if err == nil {
		after, pc, err = l.position()
	}
	if err != nil && l.child.Outcome() != nil && l.ctx.Err() == nil && leap.Most > 1 { // the guest may have ended it
		return 0, 0, lockstep.ErrLost
	} else if err != nil {
		return 0, 0, l.Explain(err)
	}
	if step {
		return 1, pc, nil
	}
	ran = (after - before) & (1<<l.spec.ISA.XLEN - 1)
	if leap.Bound && pc == leap.Stop && ran < leap.Most && ran > 1 {
		l.hot, l.period = pc, ran
	}
	if rate := &l.rates[l.gear]; took > 0 {
		*rate = max(*rate/2, float64(ran)/took.Seconds())
	}
	return ran, pc, nil
}

// run lets QEMU go. It returns for how long, unless a breakpoint stopped it.
func (l *leaper) run(leap lockstep.Leap) (took time.Duration, err error) {
	gear, wish := 0, leap.Wish
	if leap.Careful { // it may be kept waiting for a time slice
		wish /= 64
	}
	for (leap.Wish < leap.Most || !leap.Bound) && wish < gears[gear].shortest {
		gear++
	}
	if gear != l.gear {
		if err := l.Do(fmt.Sprintf("qRcmd,%x", "log "+gears[gear].log)); err != nil {
			return 0, err
		}
	}
	if l.gear = gear; l.rates[gear] == 0 {
		l.rates[gear] = gears[gear].rate
	}
	wait := time.Duration(float64(leap.Wish) / l.rates[gear] * 1e9)
	point := fmt.Sprintf("0,%x,4", leap.Stop)
	if leap.Bound {
		if err := l.Do("Z" + point); err != nil {
			return 0, err
		}
		if leap.Wish == leap.Most {
			wait = 2*wait + 20*time.Millisecond
		}
	}

	start := time.Now()
	if err := l.Send("c"); err != nil {
		return 0, err
	}
	stopped, err := l.replied(max(wait, 20*time.Microsecond))
	if err == nil && !stopped {
		took, err = time.Since(start), l.Break()
	}
	if err == nil {
		_, err = l.Receive()
	}
	if err == nil && leap.Bound {
		err = l.Do("z" + point)
	}
	return took, err
}
