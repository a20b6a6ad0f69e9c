// Package ir turns the meaning of a RISC-V instruction into a few operations
// on numbered registers. The interpreter runs them and the JIT compiles them.
package ir

import (
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/sem"
)

// A Reg is x0 to x31, f0 to f31, or one that lives within an instruction.
type Reg = uint8

// The registers beyond the architecture's.
const (
	Discard Reg = 64 // takes what is written to x0
	Temp    Reg = 65 // the first of the temporaries
)

// Regs holds the registers. Its size lets any Reg index it unchecked.
type Regs [256]uint64

// A Kind says what an operation does.
type Kind uint8

// The kinds. Those that touch memory do so at A + Imm.
const (
	Compute Kind = iota // Dst = Fn(A, B + Imm), where B is x0 or Imm is 0
	Address             // Dst = pc + Imm
	Load                // Dst = memory, extended as Fill says
	Store               // memory = B
	Branch              // go to pc + Imm if Fn(A, B) is Want
	Jump                // go to pc + Imm; Dst = the address of the next instruction
	JumpTo              // the same, to A + Imm without its bit 0
	Claim               // Dst = 1 if the reservation is on the memory, else 0; it ends
	Skip                // skip the next Imm operations if A is 0
	Float               // Dst = Float(A, B, C)
	Unbox               // Dst = the single in A
	CSR                 // Dst = a CSR, which A may change
	Ask                 // carry out Request, with the address in A
)

// A Fill says what a load puts above the bytes that it reads.
type Fill uint8

// The fills.
const (
	Zeros Fill = iota
	Sign
	Ones
)

// A Use says what an access is part of. All but Plain must be aligned.
type Use uint8

// The uses.
const (
	Plain       Use = iota
	Reserving       // lr
	Conditional     // sc
	Modifying       // an AMO, whose load faults as a store
)

// An Op is one operation.
type Op struct {
	Kind         Kind
	Dst, A, B, C Reg
	Fn           sem.Op
	Word         bool // Fn works on four bytes, as in [sem.Op.EvalWord]
	Want         bool
	LogSize      uint8
	Fill         Fill
	Use          Use
	Request      riscv.Request
	Float        riscv.FloatOp
	CSR          riscv.CSRUse
	Imm          int64
}

// Eval returns Fn of two values.
func (op *Op) Eval(a, b uint64) uint64 {
	if op.Word {
		return uint64(op.Fn.EvalWord(int64(a), int64(b)))
	}
	return uint64(op.Fn.Eval(int64(a), int64(b)))
}

// Extend returns what a load makes of some bytes, which have zeros above them.
func (op *Op) Extend(v uint64) uint64 {
	spare := (64 - 8<<op.LogSize) & 63
	switch op.Fill {
	case Sign:
		return uint64(int64(v<<spare) >> spare)
	case Ones:
		return v | riscv.Box
	}
	return v
}

// An Instr is what an instruction does, wherever it lies. No operation that
// can trap follows one that changes state, so an engine may give an
// instruction up at any access and have it run again from its start.
type Instr struct {
	Ops     []Op
	Word    uint32
	Length  uint8
	Dest    Reg  // the register that it writes, or 0
	Illegal bool // it has no operations
	Floats  bool // it needs the floating-point unit
	System  bool // it is illegal, or holds CSR or Ask
	Jumps   bool // it holds Jump or JumpTo

	only [1]Op // Ops, for most instructions
}

// A Cache remembers the instructions of recent words.
type Cache struct {
	recent [1 << cacheBits]struct {
		word uint32 // so that a miss need not read the instruction
		*Instr
	}
	lowering lowering
}

const cacheBits = 15

// NewCache returns a cache for an ISA.
func NewCache(isa riscv.ISA) *Cache { return &Cache{lowering: lowering{isa: isa}} }

// Get returns the instruction that a word starts with.
func (c *Cache) Get(word uint32) *Instr {
	if word&3 != 3 {
		word &= 0xffff
	}
	slot := &c.recent[word*0x9e3779b1>>(32-cacheBits)]
	if slot.word != word || slot.Instr == nil {
		slot.word, slot.Instr = word, c.lowering.lower(word)
	}
	return slot.Instr
}
