package trace

import "errors"

// allowedFlags has the flags that each kind can carry.
var allowedFlags = [...]Flags{
	Load:   Acquire | AcquirePC | Release | Exclusive,
	Store:  Acquire | Release | Exclusive | Overwrites,
	Atomic: Acquire | Release | NoReturn,
	Final:  0,
}

// A census says what a trace has in it.
type census struct {
	kinds [Final + 1]int // how many operations of each
	flags Flags          // those of any operation
}

// validate finds the faults that need no look at other addresses or threads.
// It takes the census too.
func (c *Checker) validate() error {
	t := c.trace
	if len(t.Times) != 0 && len(t.Times) != len(t.Ops) || len(t.Lines) != 0 && len(t.Lines) != len(t.Ops) {
		return errors.New("a trace's Times and Lines must be empty or as long as its Ops")
	}
	if len(t.Ops) > MaxOps {
		return t.errorf(MaxOps, "%w", errTooLong)
	}
	c.resetThreads()
	c.census = census{}
	timed := len(t.Times) > 0 && !c.IgnoreTimes
	for i := range t.Ops {
		op := &t.Ops[i]
		if op.Kind > Final || op.Orders > Full {
			return t.errorf(i, "unknown kind of operation")
		}
		if extra := op.Flags &^ allowedFlags[op.Kind]; extra != 0 {
			return t.errorf(i, "this kind of operation cannot have%s", extra.appendTo(nil))
		}
		if c.Model == POW && (op.Flags&^Overwrites != 0 || op.Kind == Fence && op.Orders != Full || op.Kind == ISB) {
			return t.errorf(i, "unsupported: POW has only plain accesses, atomics and sync")
		}
		c.kinds[op.Kind]++
		c.flags |= op.Flags
		if timed && op.Kind != Final {
			if err := c.validateTime(i); err != nil {
				return err
			}
		}
	}
	return c.validateDeps()
}

func (c *Checker) validateTime(i int) error {
	t := c.trace
	time, thread := t.Times[i], c.thread(t.Ops[i].Thread)
	switch {
	case time.End >= 0 && t.Ops[i].Kind == Store:
		return t.errorf(i, "a store takes no end time")
	case time.End >= 0 && time.End <= time.Begin:
		return t.errorf(i, "the end time %d is not after the begin time %d", time.End, time.Begin)
	case time.Begin >= 0 && time.Begin <= thread.began:
		return t.errorf(i, "the begin time %d is not after %d, the last of its thread", time.Begin, thread.began)
	}
	thread.began = max(thread.began, time.Begin)
	return nil
}

func (c *Checker) validateDeps() error {
	t, last := c.trace, int32(0)
	for _, d := range t.Deps {
		if d.From < 0 || d.From >= d.To || d.To < last || int(d.To) >= len(t.Ops) || d.Kind > Ctrl {
			return errors.New("a trace's Deps must lead forward within its Ops, and be sorted by To")
		}
		last = d.To
		problem := ""
		switch from, to := &t.Ops[d.From], &t.Ops[d.To]; {
		case c.Model == POW:
			problem = "unsupported: POW takes dependencies only as times"
		case from.Thread != to.Thread || to.Kind == Final:
			problem = "a dependency must stay in its thread"
		case !from.Kind.accesses() || from.Kind == Store && from.Flags&Exclusive == 0 || from.Flags&NoReturn != 0:
			problem = "a dependency must start at an access that sets a register"
		case d.Kind == Addr && !to.Kind.accesses():
			problem = "only an access can have an address dependency"
		case d.Kind == Data && !to.Kind.writes():
			problem = "only a store or an atomic can have a data dependency"
		default:
			continue
		}
		return t.errorf(int(d.To), "%s", problem)
	}
	return nil
}
