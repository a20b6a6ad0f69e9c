package uop

import (
	"errors"
	"math/bits"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/litmus"
)

// A Space gives variables the virtual addresses that a test computes with.
// They never change, wherever the simulator places the variables in memory.
type Space struct {
	// Sizes holds the bytes of each variable. One that is not an array is as
	// wide as the test's widest access, as it is for the model.
	Sizes []int

	variables []litmus.Variable
	shift     uint // each variable has 1<<shift bytes to itself
	leaks     bool // an address can reach a register or a variable
}

const (
	// Addresses fit in 31 bits, for X86, and look like no number that a test would use.
	spaceStart = 0x4b3d_9000
	spaceBytes = 1<<31 - spaceStart
	// reach is how far outside its variable an address is still known for one.
	reach = 320
)

func newSpace(test *litmus.Program) (Space, error) {
	widest := 0
	for _, thread := range test.Threads {
		for step := range thread.Instructions() {
			if step.Instr.Find(isa.Memory) != nil {
				widest = max(widest, min(step.Instr.Form.Width, 8))
			}
		}
	}
	s := Space{variables: test.Memory}
	for _, v := range test.Memory {
		size := v.Size()
		if !v.IsArray {
			size = max(size, widest)
		}
		s.Sizes, s.shift = append(s.Sizes, size), max(s.shift, uint(bits.Len(uint(size+2*reach))))
	}
	if len(s.Sizes) > spaceBytes>>s.shift {
		return s, errors.New("the test has too many variables beside so large an array")
	}
	return s, nil
}

func (s *Space) address(variable int) int64 { return spaceStart + int64(variable)<<s.shift }

// Locate returns the variable that holds size bytes at an address, and their
// offset in it.
func (s *Space) Locate(address int64, size int) (variable, offset int, ok bool) {
	index, offset := uint64(address-spaceStart)>>s.shift, int(address-spaceStart)&(1<<s.shift-1)
	return int(index), offset, index < uint64(len(s.Sizes)) && offset+size <= s.Sizes[index]
}

// Bits returns what a register or variable holds to have a value.
func (p *Program) Bits(v litmus.Value) int64 {
	if v.Kind == litmus.Address {
		return p.address(p.Variable(v.Name)) + v.Int
	}
	return v.Int
}

// admit checks an initial value.
func (s *Space) admit(v litmus.Value) error {
	if v.Kind != litmus.Number && v.Kind != litmus.Address {
		return &isa.UnsupportedError{Feature: isa.CodeChanges, What: "the address of " + v.Name}
	}
	s.leaks = s.leaks || v.Kind == litmus.Address
	return nil
}

// Value returns the value of a cell that holds some bits.
func (s *Space) Value(held int64, t litmus.Type) litmus.Value {
	if index := uint64(held+reach-spaceStart) >> s.shift; s.leaks && index < uint64(len(s.variables)) {
		v := s.variables[index]
		if offset := held - s.address(int(index)); offset < int64(v.Size()+reach) {
			return litmus.Value{Kind: litmus.Address, Name: v.Name, Int: offset}
		}
	}
	return litmus.Value{Int: t.Cut(held)}
}

// CanShow reports whether a run that ends in a state would be seen to. An
// address far from its variable is not recognised, and shows as a number.
func (p *Program) CanShow(state litmus.State) bool {
	for i, v := range state {
		if v.Kind != litmus.Number && p.Value(p.Bits(v), p.Cells[i].Type) != v {
			return false
		}
	}
	return true
}
