package monitor

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// A Session is the scope of its expressions.

func (s *Session) mask() uint64 { return 1<<s.Board.XLEN() - 1 }

func (s *Session) symbol(name string) (uint64, bool) { return s.Board.Symbols.Lookup(name) }

func (s *Session) register(name string) (func() uint64, bool) {
	var csr riscv.CSR
	if r, ok := registerNumber(name); ok {
		return func() uint64 { return s.Board.Hart.Reg(r) }, true
	}
	switch {
	case name == "pc":
		return func() uint64 { return s.Board.Hart.PC }, true
	case name == "priv":
		return func() uint64 { return uint64(s.Board.Hart.Priv) }, true
	case csr.UnmarshalText([]byte(name)) != nil:
		return nil, false
	}
	_, ok := s.Board.Hart.CSR(csr)
	return func() uint64 {
		value, _ := s.Board.Hart.CSR(csr)
		return value
	}, ok
}

// registerNumber takes a name such as a0, x10, 10 or f3.
func registerNumber(name string) (uint8, bool) {
	if name == "fp" {
		name = "s0"
	}
	if r := slices.Index(riscv.RegisterNames[:], name); r >= 0 {
		return uint8(r), true
	}
	digits, first := strings.TrimPrefix(name, "x"), uint8(0)
	if rest, ok := strings.CutPrefix(name, "f"); ok {
		digits, first = rest, riscv.F0
	}
	n, err := strconv.ParseUint(digits, 10, 5)
	return first + uint8(n), err == nil
}

func (s *Session) word(address uint64) (uint64, error) { return s.number(address, s.Board.XLEN()/8) }

// number reads up to 8 bytes.
func (s *Session) number(address uint64, size int) (uint64, error) {
	data := make([]byte, 8)
	err := s.read(address, data[:size])
	return binary.LittleEndian.Uint64(data), err
}

// read fills data from virtual addresses. It never reads a device, which could change it.
func (s *Session) read(address uint64, data []byte) error {
	return s.eachPage(address, data, func(physical uint64, part []byte) {
		copy(part, s.Board.Hart.Memory().Bytes(physical, uint64(len(part))))
	})
}

func (s *Session) write(address uint64, data []byte) error {
	return s.eachPage(address, data, func(physical uint64, part []byte) { s.Board.Hart.Memory().Write(physical, part) })
}

func (s *Session) eachPage(address uint64, data []byte, access func(physical uint64, part []byte)) error {
	for h := s.Board.Hart; len(data) > 0; {
		size := min(uint64(len(data)), rv.PageSize-address%rv.PageSize)
		physical, mapped := h.Translate(address)
		switch {
		case !mapped:
			return fmt.Errorf("no page is mapped at %#x", address)
		case h.Memory().Bytes(physical, size) == nil:
			return fmt.Errorf("there is no memory at %#x", physical)
		}
		access(physical, data[:size])
		address, data = (address+size)&s.mask(), data[size:]
	}
	return nil
}

// instructionAt returns the instruction that starts at an address.
func (s *Session) instructionAt(address uint64) (uint32, error) {
	low, err := s.number(address, 2)
	if err != nil {
		return 0, err
	}
	word, err := s.number(address, riscv.Length(uint32(low)))
	return uint32(word), err
}
