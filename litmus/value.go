package litmus

import (
	"fmt"
	"strconv"
)

// A ValueKind says what a Value is.
type ValueKind uint8

// The kinds of value.
const (
	Number      ValueKind = iota // Int
	Address                      // Int bytes from the variable Name
	CodeAddress                  // Int bytes from the label Name of Thread
	Instruction                  // the instruction whose text is Name
)

// A Value is what a register or a cell of memory holds. Addresses stay
// symbolic, so that equal outcomes give equal values.
type Value struct {
	Kind   ValueKind
	Thread int
	Int    int64
	Name   string
}

// A Literal is a value as a file writes it. The Int of an Address counts
// array cells and not bytes, as in t[1].
type Literal struct {
	Value
	Spelling string // the number as written; empty means decimal
}

// Format prints the value as logs do, given the type of its location.
func (v Value) Format(t Type, hex bool) string { return string(v.append(nil, t, hex)) }

func (v Value) append(text []byte, t Type, hex bool) []byte {
	switch {
	case v.Kind == Instruction:
		return append(text, `instr:"`+v.Name+`"`...)
	case v.Kind != Number && v.Int == 0:
		return append(text, v.symbol()...)
	case v.Kind != Number:
		return fmt.Appendf(text, "%s%+d", v.symbol(), v.Int)
	case hex:
		return strconv.AppendUint(append(text, "0x"...), uint64(Type{Size: t.Size}.Cut(v.Int)), 16)
	case t.Signed:
		return strconv.AppendInt(text, v.Int, 10)
	}
	return strconv.AppendUint(text, uint64(v.Int), 10)
}

func (v Value) symbol() string {
	if v.Kind == CodeAddress {
		return fmt.Sprintf(`label:"P%d:%s"`, v.Thread, v.Name)
	}
	return v.Name
}

// append adds the literal as its file has it.
func (l Literal) append(text []byte) []byte {
	switch {
	case l.Spelling != "":
		return append(text, l.Spelling...)
	case l.Kind == Address && l.Int != 0:
		return appendIndex(append(text, l.Name...), int(l.Int))
	}
	return l.Value.append(text, asWritten, false)
}

// asWritten is the type that cuts nothing from a number.
var asWritten = Type{Size: 8, Signed: true}

// A TypeName is a type as a file writes it. Both parts are optional.
type TypeName struct {
	Name    string
	Pointer bool
}

// prefix returns what stands before a location to give it the type.
func (n TypeName) prefix() string {
	text := n.Name
	if text != "" {
		text += " "
	}
	if n.Pointer {
		text += "*"
	}
	return text
}

// A Type says how much of a value counts and how it is printed.
type Type struct {
	Size   int // in bytes: 1, 2, 4 or 8
	Signed bool
	Code   bool // it holds an instruction
}

// Cut returns the part of a number that the type holds, extended to 64 bits.
func (t Type) Cut(n int64) int64 {
	spare := 64 - 8*t.Size
	if t.Signed {
		return n << spare >> spare
	}
	return int64(uint64(n) << spare >> spare)
}

// types holds the named types. A long has 32 bits, as it does for herd7.
var types = map[string]Type{
	"": {Size: 4, Signed: true}, "int": {Size: 4, Signed: true}, "long": {Size: 4, Signed: true},
	"char": {Size: 1, Signed: true}, "short": {Size: 2, Signed: true},
	"int8_t": {Size: 1, Signed: true}, "uint8_t": {Size: 1},
	"int16_t": {Size: 2, Signed: true}, "uint16_t": {Size: 2},
	"int32_t": {Size: 4, Signed: true}, "uint32_t": {Size: 4},
	"int64_t": {Size: 8, Signed: true}, "uint64_t": {Size: 8},
	"ins_t": {Size: 4, Code: true},
}

// resolve returns the type that the name has on an architecture.
func (n TypeName) resolve(arch Arch) (Type, error) {
	word := arch.Set().Registers().Size
	t, known := types[n.Name]
	switch {
	case n.Pointer || n.Name == "uintptr_t":
		return Type{Size: word}, nil
	case n.Name == "intptr_t":
		return Type{Size: word, Signed: true}, nil
	case known:
		return t, nil
	}
	if feature, ok := featureOfType[n.Name]; ok {
		return t, &UnsupportedError{Feature: feature, What: n.Name}
	}
	return t, fmt.Errorf("unknown type %.32s", n.Name)
}
