package trace

import (
	"errors"
	"fmt"
)

// This file finds the faults that need no look at other addresses or threads.

// allowedFlags has the flags that each kind can carry.
var allowedFlags = [...]Flags{
	Load:   Acquire | AcquirePC | Release | Exclusive,
	Store:  Acquire | Release | Exclusive | Overwrites,
	Atomic: Acquire | Release | NoReturn,
	Final:  0,
}

// A census says what a trace has in it.
type census struct {
	stores int // and atomics
	// Of the operations that are not plain: a bit for each kind, and all flags.
	kinds uint8
	flags Flags
}

func (c *census) has(kind Kind) bool { return c.kinds&(1<<kind) != 0 }

// isPlain reports whether an operation is a load, or a store with at most its
// was=. Those are valid under any model. It has no branch, as none could be predicted.
func (op *Op) isPlain() bool {
	return uint8(op.Kind&^Store)|uint8(op.Flags&^(Overwrites*Flags(op.Kind)))|uint8(op.Orders) == 0
}

func (c *Checker) validate(op *Op) error {
	if op.Kind > Final || op.Orders > Full {
		return errors.New("unknown kind of operation")
	}
	if extra := op.Flags &^ allowedFlags[op.Kind]; extra != 0 {
		return fmt.Errorf("this kind of operation cannot have%s", extra.appendTo(nil))
	}
	if c.Model == POW && (op.Flags&^Overwrites != 0 || op.Kind == Fence && op.Orders != Full || op.Kind == ISB) {
		return errors.New("unsupported: POW has only plain accesses, atomics and sync")
	}
	return nil
}

// validateTimes looks at those from an operation on.
func (c *Checker) validateTimes(start int) error {
	for i := start; i < len(c.times) && !c.IgnoreTimes; i++ {
		time, kind, thread := c.times[i], c.ops[i].kind, c.threadOf(i)
		switch {
		case kind == Final:
			continue
		case time.End >= 0 && kind == Store:
			return c.errorf(i, "a store takes no end time")
		case time.End >= 0 && time.End <= time.Begin:
			return c.errorf(i, "the end time %d is not after the begin time %d", time.End, time.Begin)
		case time.Begin >= 0 && time.Begin <= thread.began:
			return c.errorf(i, "the begin time %d is not after %d, the last of its thread", time.Begin, thread.began)
		}
		thread.began = max(thread.began, time.Begin)
	}
	return nil
}

// takeDeps adds the dependencies of the operations that were just entered.
func (c *Checker) takeDeps(deps []Dep) error {
	last := int32(0)
	for _, d := range deps {
		if d.From < 0 || d.From >= d.To || d.To < last || int(d.To) >= len(c.ops) || d.Kind > Ctrl {
			return errors.New("a trace's Deps must lead forward within its Ops, and be sorted by To")
		}
		if err := c.validateDep(d); err != nil {
			return c.errorf(int(d.To), "%w", err)
		}
		last, c.deps = d.To, append(c.deps, d)
	}
	return nil
}

func (c *Checker) validateDep(d Dep) error {
	switch from, to := &c.ops[d.From], &c.ops[d.To]; {
	case len(c.deps) == MaxOps:
		return errTooLong
	case c.Model == POW:
		return errors.New("unsupported: POW takes dependencies only as times")
	case c.cells[from.cell].thread != c.cells[to.cell].thread || to.kind == Final:
		return errors.New("a dependency must stay in its thread")
	case !from.kind.accesses() || from.kind == Store && from.flags&Exclusive == 0 || from.flags&NoReturn != 0:
		return errors.New("a dependency must start at an access that sets a register")
	case d.Kind == Addr && !to.kind.accesses():
		return errors.New("only an access can have an address dependency")
	case d.Kind == Data && !to.kind.writes():
		return errors.New("only a store or an atomic can have a data dependency")
	}
	return nil
}
