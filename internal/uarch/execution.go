package uarch

import (
	"github.com/concord-verify/concord/internal/uarch/uop"
	"github.com/concord-verify/concord/litmus"
)

// An Execution is what the threads did in one run.
type Execution struct {
	// Accesses lists them as they retired, so each thread's are in program order.
	Accesses []Access
}

// An AccessID is one more than the index of an access in its execution.
type AccessID uint32

// Initial is the AccessID of the values that memory starts with.
const Initial AccessID = 0

// An AccessKind says what an access is.
type AccessKind uint8

// The kinds of access. A locked write follows its locked read, unless it is
// that of a compare-and-exchange that fails.
const (
	Read AccessKind = iota
	Write
	LockedRead
	LockedWrite
	Fence
)

// An Access is a load, a store or a full fence.
type Access struct {
	Step *litmus.Step
	// Address is virtual: [uop.Space.Locate] finds its variable.
	Address int64
	// Value is what it read or wrote, and Overwritten what a write found in the cache.
	Value, Overwritten uint64
	Kind               AccessKind
	Thread, Size       uint8
	// Queued is set for a write that never reached the cache, as the run failed.
	Queued bool
	// after is the last store to any part of the copy of the line that it used.
	after AccessID
}

// Writes reports whether the access is a store.
func (a *Access) Writes() bool { return a.Kind == Write || a.Kind == LockedWrite }

// Access returns the access with an id other than Initial.
func (x *Execution) Access(id AccessID) *Access { return &x.Accesses[id-1] }

// Source returns the store that a read took its value from (rf), or that a
// write replaced (co). With mixed sizes it is the last to any of the bytes.
// It follows the data through the caches, so values need not be unique.
func (x *Execution) Source(a *Access) AccessID {
	// The bounds are for a broken protocol, whose copies can be from an earlier run.
	id := a.after
	for range x.Accesses {
		if id == Initial || int(id) > len(x.Accesses) {
			break
		}
		store := x.Access(id)
		if store.Writes() && store.Address < a.Address+int64(a.Size) && a.Address < store.Address+int64(store.Size) {
			return id
		}
		id = store.after
	}
	return Initial
}

func (c *core) record(kind AccessKind, op *uop.Op, address int64, value uint64) *Access {
	x := &c.m.execution
	x.Accesses = append(x.Accesses, Access{})
	a := &x.Accesses[len(x.Accesses)-1] // filled in place, which is much faster than a copy
	a.Step, a.Address, a.Value, a.Kind, a.Thread, a.Size, a.Queued = op.Step, address, value, kind, c.thread, op.Size, kind == Write
	return a
}

func (a *Access) follow(after AccessID, overwritten uint64) {
	a.after, a.Overwritten, a.Queued = after, overwritten, false
}
