package litmus

import (
	"slices"

	"github.com/concord-verify/concord/internal/isa"
)

// allocate gives each symbolic register a real one that its thread does not
// otherwise use.
func (r *resolver) allocate() error {
	if !r.hasSymbols() {
		return nil
	}
	r.Init, r.Locations = slices.Clone(r.Init), slices.Clone(r.Locations)
	r.Threads, r.Cond, r.Filter = cloneThreads(r.Threads), r.Cond.clone(), r.Filter.clone()
	r.out.Threads, r.out.cond = r.Threads, r.Cond
	real := make([]map[string]uint8, len(r.Threads))
	for id := range r.Threads {
		var err error
		if real[id], err = r.allocateThread(id, r.mentions); err != nil {
			return err
		}
	}

	// An initial value that names no thread goes to all that use the register.
	var items []Init
	for _, item := range r.Init {
		if item.Kind != Symbolic || item.Thread != AnyThread {
			items = append(items, item)
			continue
		}
		for item.Thread = range real {
			if _, used := real[item.Thread][item.Name]; used {
				items = append(items, item)
			}
		}
	}
	r.Init = items

	r.mentions = r.refs()
	for _, ref := range r.mentions {
		switch {
		case ref.Kind != Symbolic:
		case ref.Thread == AnyThread:
			return r.errorf(ref.Line, "%%%s needs its thread, as in 0:%%%[1]s", ref.Name)
		default:
			ref.Location = Location{Kind: Register, Thread: ref.Thread, Reg: real[ref.Thread][ref.Name]}
		}
	}
	return nil
}

func (r *resolver) hasSymbols() bool {
	for _, thread := range r.Threads {
		for i := range thread {
			for reg := range thread[i].Instr.Regs() {
				if reg.Symbol != "" {
					return true
				}
			}
		}
	}
	return slices.ContainsFunc(r.mentions, func(ref *Ref) bool { return ref.Kind == Symbolic })
}

// allocateThread rewrites the code of a thread and returns the registers chosen.
func (r *resolver) allocateThread(id int, refs []*Ref) (map[string]uint8, error) {
	var used [256]bool
	var symbols []*isa.Reg
	for step := range r.Threads[id].Instructions() {
		for _, num := range step.Instr.Form.Implicit {
			used[num] = true
		}
		for reg := range step.Instr.Regs() {
			if reg.Symbol != "" {
				symbols = append(symbols, reg)
			} else {
				used[reg.Num] = true
			}
		}
	}
	for _, ref := range refs {
		switch {
		case ref.Thread != id:
		case ref.Kind == Register:
			used[ref.Reg] = true
		case ref.Kind == Symbolic:
			symbols = append(symbols, &isa.Reg{Symbol: ref.Name})
		}
	}
	if symbols == nil {
		return nil, nil
	}

	free := slices.DeleteFunc(slices.Clone(r.Arch.Set().Registers().Free), func(num uint8) bool { return used[num] })
	real := map[string]uint8{}
	for _, reg := range symbols {
		if _, known := real[reg.Symbol]; !known {
			if len(free) == 0 {
				return nil, r.errorf(0, "P%d has no register left for %%%s", id, reg.Symbol)
			}
			real[reg.Symbol], free = free[0], free[1:]
		}
		reg.Num, reg.Symbol = real[reg.Symbol], ""
	}
	return real, nil
}
