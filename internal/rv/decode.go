package rv

import (
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/sem"
)

// decoded is a page's code for the interpreter: runs of operations, each
// ending in a jump or in an instruction for Step.
type decoded struct {
	ops     []quickOp
	general []*ir.Op              // those with no opcode of their own
	starts  *[PageSize / 2]uint16 // where the instruction at each offset starts in ops; 0 for nowhere
}

func (d *decoded) clear() {
	if d.ops, d.general = d.ops[:0], d.general[:0]; d.starts != nil {
		clear(d.starts[:])
	}
}

// A quickOp is an ir.Op with one number to switch on.
type quickOp struct {
	opcode    opcode
	dst, a, b ir.Reg
	imm       int32 // a place in code counts from the start of the page
	offset    uint16
	length    uint8
	left      uint8 // the instructions of the run, from this one on
}

type opcode uint8

const (
	opStep    opcode = iota // hand the instruction to Step
	opOnward                // go on at imm; this is no instruction
	opGeneral               // imm indexes decoded.general
	opNothing
	opNeedFloats
	opNote // these are for Trace
	opNoteFloat
	opNoteJump
	opNoteStore // dst is the size
	opAddress
	opJump
	opJumpTo
	opEqual // each branch is followed by its opposite
	opNotEqual
	opLess
	opNotLess
	opBelow
	opNotBelow
	opLoad8 // loads and stores are in order of size
	opLoad16
	opLoad32
	opLoad64
	opLoadSigned8
	opLoadSigned16
	opLoadSigned32
	opLoadSingle
	opStore8
	opStore16
	opStore32
	opStore64
	opAdd // each computation is followed by its twin on four bytes
	opAddWord
	opSub
	opSubWord
	opMul
	opMulWord
	opShiftLeft
	opShiftLeftWord
	opShiftRight
	opShiftRightWord
	opShiftSigned
	opShiftSignedWord
	opAnd
	opAndWord
	opOr
	opOrWord
	opXor
	opXorWord
	opSetLess
	opSetLessWord
	opSetBelow
	opSetBelowWord
)

var (
	computations = [...]opcode{
		sem.Add: opAdd, sem.Sub: opSub, sem.Mul: opMul, sem.And: opAnd, sem.Or: opOr, sem.Xor: opXor, sem.Less: opSetLess, sem.LessU: opSetBelow,
		sem.ShiftLeft: opShiftLeft, sem.ShiftRight: opShiftRight, sem.ShiftSigned: opShiftSigned,
	}
	branches = [...]opcode{sem.Equal: opEqual, sem.Less: opLess, sem.LessU: opBelow}
)

// longestRun is in instructions. The end of a burst takes up to that many by Step.
const longestRun = 64

// decode adds the run that starts at an offset.
func (h *Hart) decode(page *codePage, from int) {
	if page.starts == nil {
		page.starts = new([PageSize / 2]uint16)
	}
	if len(page.ops) == 0 {
		page.ops = append(page.ops, quickOp{})
	}
	first, count, end := len(page.ops), uint8(0), quickOp{opcode: opOnward, imm: PageSize}
	for offset, in := range h.instructions(page, from) {
		if count == longestRun || page.starts[offset/2] != 0 {
			end.imm = int32(offset)
			break
		}
		page.starts[offset/2] = uint16(len(page.ops))
		at := quickOp{offset: uint16(offset), left: count}
		if in == nil || !h.appendOps(&page.decoded, in, at) {
			end = at
			break
		}
		if count++; in.Jumps {
			break
		}
	}
	end.left = count
	page.ops = append(page.ops, end)
	for i := first; i < len(page.ops); i++ {
		page.ops[i].left = count - page.ops[i].left
	}
}

// appendOps adds an instruction's operations, unless it is one for Step.
func (h *Hart) appendOps(d *decoded, in *ir.Instr, at quickOp) bool {
	start := len(d.ops)
	if at.length = in.Length; in.Floats {
		at.opcode = opNeedFloats
		d.ops = append(d.ops, at)
	}
	if len(in.Ops) == 0 {
		at.opcode = opNothing
		d.ops = append(d.ops, at)
	}
	for i := range in.Ops {
		op, q := &in.Ops[i], at
		q.opcode, q.dst, q.a, q.b, q.imm = h.opcodeOf(op), op.Dst, op.A, op.B, int32(op.Imm)
		switch {
		case q.opcode == opStep:
			d.ops = d.ops[:start]
			return false
		case q.opcode == opGeneral:
			q.imm, d.general = int32(len(d.general)), append(d.general, op)
		case op.Kind == ir.Branch || op.Kind == ir.Jump || op.Kind == ir.Address:
			q.imm += int32(at.offset)
		}
		d.ops = append(d.ops, q)
	}
	if h.config.Traced {
		d.note(in)
	}
	return true
}

func (h *Hart) opcodeOf(op *ir.Op) opcode {
	switch op.Kind {
	case ir.Compute:
		if int(op.Fn) >= len(computations) || computations[op.Fn] == opStep || op.Imm != int64(int32(op.Imm)) {
			return opGeneral
		} else if op.Word {
			return computations[op.Fn] + 1
		}
		return computations[op.Fn]
	case ir.Float, ir.Unbox:
		return opGeneral
	case ir.Address:
		return opAddress
	case ir.JumpTo:
		return opJumpTo
	case ir.Jump, ir.Branch:
		switch {
		case uint64(op.Imm)&h.alignment != 0:
			return opStep
		case op.Kind == ir.Jump:
			return opJump
		case op.Want:
			return branches[op.Fn]
		}
		return branches[op.Fn] + 1
	case ir.Store:
		return opStore8 + opcode(op.LogSize)
	case ir.Load:
		if op.Use == ir.Plain {
			return [...]opcode{ir.Zeros: opLoad8, ir.Sign: opLoadSigned8, ir.Ones: opLoadSingle - 2}[op.Fill] + opcode(op.LogSize)
		}
	}
	return opStep
}
