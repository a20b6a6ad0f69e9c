package litmus

import (
	"cmp"
	"slices"
	"strconv"
)

// A LocationKind says which fields of a Location matter.
type LocationKind uint8

// The kinds of location, in the order in which states print them.
const (
	Register LocationKind = iota + 1 // Thread and Reg
	Symbolic                         // Thread and Name: a register written %name
	Memory                           // Name: a whole variable
	Element                          // Name and Index: one cell of an array
)

// AnyThread is the Thread of a symbolic register that is written without one.
const AnyThread = -1

// A Location is a place that holds a value.
type Location struct {
	Kind   LocationKind
	Reg    uint8
	Thread int
	Index  int
	Name   string
}

// A Ref is a location as a file writes it.
type Ref struct {
	Location
	Spelling string // the register's name as written; empty means canonical
	Line     int
}

// Format returns the location's canonical name, as logs print it.
func (l Location) Format(arch Arch) string {
	if l.Kind == Memory {
		return "[" + l.Name + "]"
	}
	return Ref{Location: l}.written(arch)
}

// written returns the location as its file has it.
func (r Ref) written(arch Arch) string {
	switch r.Kind {
	case Register:
		return strconv.Itoa(r.Thread) + ":" + r.registerName(arch)
	case Symbolic:
		if r.Thread == AnyThread {
			return "%" + r.Name
		}
		return strconv.Itoa(r.Thread) + ":%" + r.Name
	case Element:
		return r.Name + "[" + strconv.Itoa(r.Index) + "]"
	}
	return r.Name
}

func (r Ref) registerName(arch Arch) string {
	return cmp.Or(r.Spelling, arch.Set().Registers().Names[r.Reg])
}

// compareLocations orders locations as states print them.
func compareLocations(arch Arch, a, b Location) int {
	if c := cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Thread, b.Thread)); c != 0 {
		return c
	}
	order := arch.Set().Registers().Order
	return cmp.Or(
		cmp.Compare(slices.Index(order, a.Reg), slices.Index(order, b.Reg)),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Index, b.Index))
}
