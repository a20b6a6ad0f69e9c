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
func (l Location) Format(arch Arch) string { return string(l.append(make([]byte, 0, 32), arch)) }

func (l Location) append(text []byte, arch Arch) []byte {
	if l.Kind == Memory {
		return appendAll(text, "[", l.Name, "]")
	}
	return Ref{Location: l}.append(text, arch)
}

// owner returns the thread that is written before the location, or AnyThread.
func (l Location) owner() int {
	if l.Kind == Register || l.Kind == Symbolic {
		return l.Thread
	}
	return AnyThread
}

// written returns the location as its file has it.
func (r Ref) written(arch Arch) string { return string(r.append(nil, arch)) }

func (r Ref) append(text []byte, arch Arch) []byte {
	if r.owner() != AnyThread {
		text = append(strconv.AppendInt(text, int64(r.Thread), 10), ':')
	}
	switch r.Kind {
	case Register:
		return append(text, r.registerName(arch)...)
	case Symbolic:
		return appendAll(text, "%", r.Name)
	case Element:
		return appendIndex(append(text, r.Name...), r.Index)
	}
	return append(text, r.Name...)
}

func appendIndex(text []byte, index int) []byte {
	return append(strconv.AppendInt(append(text, '['), int64(index), 10), ']')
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
