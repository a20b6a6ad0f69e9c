package shrink

import (
	"math/rand/v2"

	"github.com/concord-verify/concord/internal/chance"
	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
)

// An editor makes random changes to a draft. A change that does not apply does nothing.
type editor struct {
	*draft
	random *rand.Rand
	// known holds, in order, the addresses whose lines a change may bring in.
	known []uint32
}

// A change is a kind of edit, with how often to pick it for a long test and for a short one.
type change struct {
	apply       func(*editor)
	long, short int
}

var changes = [...]change{
	{(*editor).guess, 12, 2},
	{(*editor).cutEnds, 4, 1},
	{(*editor).dropThread, 4, 2},
	{(*editor).dropLines, 4, 1},
	{(*editor).dropStretch, 3, 3},
	{(*editor).dropSome, 4, 3},
	{(*editor).dropOne, 0, 8},
	{(*editor).simplify, 1, 4},
	{(*editor).mergeVariables, 0, 3},
	{(*editor).moveVariable, 0, 3},
	{(*editor).moveLine, 0, 2},
	{(*editor).moveStep, 0, 3},
	{(*editor).joinThreads, 0, 2},
	{(*editor).changeScene, 3, 2},
	{(*editor).delayLoad, 1, 1},
	{(*editor).evict, 1, 1},
	{(*editor).touch, 1, 1},
}

// vary makes one change or a few.
func (e *editor) vary() {
	for again := true; again; again = e.random.IntN(3) == 0 {
		isLong, total, chosen := len(e.find(isAny)) > short, 0, change{}
		for _, c := range changes {
			weight := c.short
			if isLong {
				weight = c.long
			}
			if total += weight; weight > 0 && e.random.IntN(total) < weight {
				chosen = c
			}
		}
		chosen.apply(e)
	}
}

func pick[T any](e *editor, items []T) (item T, ok bool) {
	if len(items) == 0 {
		return item, false
	}
	return chance.OneOf(e.random, items...), true
}

func (e *editor) chance(p float64) bool { return e.random.Float64() < p }

// guess keeps the blamed steps and some of those most likely to matter: their
// neighbours, and accesses to the hot lines and to lines in the same sets.
// It then adds what often makes up for the rest.
func (e *editor) guess() {
	hot := e.hot
	if len(hot) == 0 {
		hot = []uint32{e.hotAddress()}
	}
	reach, near := chance.OneOf(e.random, 0, 0, 2, 6, 16), chance.OneOf(e.random, 0.3, 1)
	sameLine, sameSet := chance.OneOf(e.random, 0, 0, 0.2, 1), chance.OneOf(e.random, 0, 0, 0.05, 0.3)
	strangers, blamed := e.chance(0.3), e.find(isBlamed)
	if len(blamed) == 0 {
		strangers, sameLine = true, 1
	}
	e.drop(func(p finding.Place, s step) bool {
		keep, isInvolved := 0.0, strangers
		for _, b := range blamed {
			if b.Thread == p.Thread {
				if isInvolved = true; max(b.Index-p.Index, p.Index-b.Index) <= reach {
					keep = near
				}
			}
		}
		for _, address := range hot {
			switch {
			case !isInvolved || !s.HasAddress():
			case lineOf(s.Address) == lineOf(address):
				keep = max(keep, sameLine)
			case kinship(s.Address, address) >= setBits:
				keep = max(keep, sameSet)
			}
		}
		return !e.chance(keep)
	})
	if e.chance(0.8) {
		e.scene = script.Scene{}
	}
	for range e.random.IntN(4) {
		chance.OneOf(e.random, e.delayLoad, e.evict, e.touch)()
	}
}

// cutEnds drops what follows the failure, or what comes long before it. It
// takes threads to run at about one pace.
func (e *editor) cutEnds() {
	spans := make([][2]int, len(e.threads))
	first, last := 1.0, 0.0
	blamed := e.find(isBlamed)
	for _, p := range blamed {
		at := float64(p.Index) / float64(len(e.threads[p.Thread]))
		first, last = min(first, at), max(last, at)
	}
	if len(blamed) == 0 {
		first = e.random.Float64()
		last = first
	}
	before, after := chance.OneOf(e.random, 0.1, 0.3, 1), chance.OneOf(e.random, 0, 0.1, 0.3)
	for t, steps := range e.threads {
		n := float64(len(steps))
		spans[t] = [2]int{int((first - before) * n), int((last + after) * n)}
	}
	e.drop(func(p finding.Place, _ step) bool {
		return p.Index < spans[p.Thread][0] || p.Index > spans[p.Thread][1]
	})
}

func (e *editor) dropThread() {
	if victim, ok := pick(e, e.find(isSpare)); ok {
		e.drop(func(p finding.Place, _ step) bool { return p.Thread == victim.Thread })
	}
}

// dropLines drops all accesses to some lines, or to some sets.
func (e *editor) dropLines() {
	mask, share := chance.OneOf[uint32](e.random, 1<<setBits-1, racy.MaxAddress-1), chance.OneOf(e.random, 0.2, 0.5, 1)
	doomed := map[uint32]bool{}
	for _, address := range e.addresses() {
		doomed[lineOf(address)&mask] = e.chance(share)
	}
	for _, address := range e.hot {
		doomed[lineOf(address)&mask] = false
	}
	e.drop(func(_ finding.Place, s step) bool { return s.HasAddress() && doomed[lineOf(s.Address)&mask] })
}

func (e *editor) dropStretch() {
	if from, ok := pick(e, e.find(isSpare)); ok {
		length := 2 + e.random.IntN(len(e.threads[from.Thread]))
		start := from.Index - e.random.IntN(length)
		e.drop(func(p finding.Place, _ step) bool {
			return p.Thread == from.Thread && start <= p.Index && p.Index < start+length
		})
	}
}

func (e *editor) dropSome() {
	share := chance.OneOf(e.random, 0.1, 0.25, 0.5)
	e.drop(func(_ finding.Place, s step) bool { return e.chance(share) || !s.HasAddress() && e.chance(0.5) })
}

// dropOne may take a blamed step, since a shorter cycle may be at hand.
func (e *editor) dropOne() {
	if p, ok := pick(e, e.find(chance.OneOf(e.random, isSpare, isSpare, isSpare, isAny))); ok {
		e.remove(p)
	}
}

// simplify makes one step plainer, or many.
func (e *editor) simplify() {
	places := e.find(func(s step) bool { return len(plainer(s.Op)) > 0 })
	one, _ := pick(e, places)
	share := chance.OneOf(e.random, 0, 0, 0.5, 1)
	for _, p := range places {
		if p == one || e.at(p).Op != (racy.Op{Kind: racy.Store, Address: e.at(p).Address}) && e.chance(share) {
			e.at(p).Op, _ = pick(e, plainer(e.at(p).Op))
		}
	}
}

// someAddress favours those that the failure involves.
func (e *editor) someAddress() uint32 {
	address, _ := pick(e, e.addresses())
	return chance.OneOf(e.random, address, e.hotAddress())
}

func (e *editor) mergeVariables() { e.rename(e.someAddress(), e.someAddress()) }

// moveVariable gives one a line of its own, or puts it beside another.
func (e *editor) moveVariable() {
	to, _ := pick(e, e.rivals(0))
	e.rename(e.someAddress(), chance.OneOf(e.random, to, to, e.someAddress()^4))
}

// moveLine takes a line to the set of another, so that one access can do the work of two.
func (e *editor) moveLine() {
	addresses := e.addresses()
	from, ok := pick(e, addresses)
	if !ok {
		return
	}
	if rivals := e.rivals(chance.OneOf(e.random, addresses...)); len(rivals) > 0 {
		e.relocate(func(address uint32) uint32 {
			if lineOf(address) == lineOf(from) {
				return rivals[0] + address%lineSize
			}
			return address
		})
	}
}

func (e *editor) moveStep() {
	if p, ok := pick(e, e.find(isSpare)); ok {
		s := e.remove(p)
		e.insert(e.anywhere(), s)
	}
}

// joinThreads puts all of one thread before or after another.
func (e *editor) joinThreads() {
	from, to := e.random.IntN(len(e.threads)), e.random.IntN(len(e.threads))
	if from != to {
		e.insert(finding.Place{Thread: to, Index: chance.OneOf(e.random, 0, len(e.threads[to]))}, e.threads[from]...)
		e.threads[from] = nil
	}
}

func (e *editor) changeScene() {
	switch e.random.IntN(4) {
	case 0:
		e.scene.Skew = chance.OneOf(e.random, 0, 16, 64, 256, 1024, 4096)
	case 1:
		e.scene.Warmup = chance.OneOf(e.random, script.Drawn, script.Kept, script.Flushed)
	default:
		e.scene = script.Scene{}
	}
}
