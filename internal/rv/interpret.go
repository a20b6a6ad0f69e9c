package rv

import (
	"unsafe"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rv/tlb"
	"github.com/concord-verify/concord/internal/softfloat"
)

// A quickState is what the interpreter's loop needs beside the hart. It is
// fixed while the loop runs, which leaves all changes of mode to Step.
type quickState struct {
	loads, stores *tlb.Table
	misaligned    uint64 // all ones if misaligned accesses trap
	page          *codePage
	base          uint64 // the page's virtual address
	budget        int64
	fcsr          uint64 // at the start of a trace
	effects       [LongestTrace]Effect
}

// interpret runs until the limit, or until an instruction needs Step. It
// returns false if the steps that are left to the limit are too few for it.
func (h *Hart) interpret() bool {
	q := &h.quick
	q.loads, q.stores, q.budget = &h.loads[h.data], &h.stores[h.data], int64(h.limit-h.Steps)
	if h.config.MisalignedTraps {
		q.misaligned = allBits
	}
	for more := true; more && q.budget > 0; {
		if q.page = h.codeAt(); q.page == nil {
			break
		}
		offset := h.PC % PageSize
		if q.base = h.PC - offset; q.page.starts == nil || q.page.starts[offset/2] == 0 {
			h.decode(q.page, int(offset))
		}
		more = h.interpretPage(offset)
	}
	h.Steps = h.limit - uint64(q.budget)
	return q.budget > longestRun
}

// interpretPage runs from an offset and sets PC. It returns true if it has only
// run out of decoded instructions. It speeds up some cases of [Hart.perform],
// and is kept as one function so that its variables stay in registers.
func (h *Hart) interpretPage(target uint64) bool {
	r, q := &h.Regs, &h.quick
	var op *quickOp
enter:
	if target >= PageSize || q.page.starts[target/2] == 0 {
		h.PC = (q.base + target) & h.mask
		return true
	}
	op = &q.page.ops[q.page.starts[target/2]]
	q.budget -= int64(op.left)
	for ; q.budget >= 0; op = (*quickOp)(unsafe.Add(unsafe.Pointer(op), unsafe.Sizeof(*op))) {
		a, imm := r[op.a], uint64(op.imm)
		switch op.opcode {
		case opAdd:
			r[op.dst] = a + r[op.b] + imm
		case opAddWord:
			r[op.dst] = word(a + r[op.b] + imm)
		case opSub:
			r[op.dst] = a - r[op.b] - imm
		case opSubWord:
			r[op.dst] = word(a - r[op.b] - imm)
		case opMul:
			r[op.dst] = a * (r[op.b] + imm)
		case opMulWord:
			r[op.dst] = word(a * (r[op.b] + imm))
		case opShiftLeft:
			r[op.dst] = a << ((r[op.b] + imm) & 63)
		case opShiftLeftWord:
			r[op.dst] = word(a << ((r[op.b] + imm) & 31))
		case opShiftRight:
			r[op.dst] = a >> ((r[op.b] + imm) & 63)
		case opShiftRightWord:
			r[op.dst] = word(uint64(uint32(a) >> ((r[op.b] + imm) & 31)))
		case opShiftSigned:
			r[op.dst] = uint64(int64(a) >> ((r[op.b] + imm) & 63))
		case opShiftSignedWord:
			r[op.dst] = uint64(int32(a) >> ((r[op.b] + imm) & 31))
		case opAnd:
			r[op.dst] = a & (r[op.b] + imm)
		case opAndWord:
			r[op.dst] = word(a & (r[op.b] + imm))
		case opOr:
			r[op.dst] = a | (r[op.b] + imm)
		case opOrWord:
			r[op.dst] = word(a | (r[op.b] + imm))
		case opXor:
			r[op.dst] = a ^ (r[op.b] + imm)
		case opXorWord:
			r[op.dst] = word(a ^ (r[op.b] + imm))
		case opSetLess:
			r[op.dst] = arith.Bit[uint64](int64(a) < int64(r[op.b]+imm))
		case opSetLessWord:
			r[op.dst] = arith.Bit[uint64](int32(a) < int32(r[op.b]+imm))
		case opSetBelow:
			r[op.dst] = arith.Bit[uint64](a < r[op.b]+imm)
		case opSetBelowWord:
			r[op.dst] = arith.Bit[uint64](uint32(a) < uint32(r[op.b]+imm))
		case opAddress:
			r[op.dst] = h.extend(q.base + imm)
		case opNothing:

		case opEqual:
			if a == r[op.b] {
				goto taken
			}
		case opNotEqual:
			if a != r[op.b] {
				goto taken
			}
		case opLess:
			if int64(a) < int64(r[op.b]) {
				goto taken
			}
		case opNotLess:
			if int64(a) >= int64(r[op.b]) {
				goto taken
			}
		case opBelow:
			if a < r[op.b] {
				goto taken
			}
		case opNotBelow:
			if a >= r[op.b] {
				goto taken
			}
		case opJump:
			r[op.dst], target = h.extend(q.base+uint64(op.offset)+uint64(op.length)), imm
			goto enter
		case opJumpTo:
			if (a+imm)&^1&h.alignment != 0 {
				goto step
			}
			r[op.dst], target = h.extend(q.base+uint64(op.offset)+uint64(op.length)), (a+imm)&^1&h.mask-q.base
			goto enter
		case opOnward:
			target = imm
			goto enter

		case opLoad8:
			if !quickLoad[uint8](h, op, a+imm, 0) {
				goto step
			}
		case opLoad16:
			if !quickLoad[uint16](h, op, a+imm, 1) {
				goto step
			}
		case opLoad32:
			if !quickLoad[uint32](h, op, a+imm, 2) {
				goto step
			}
		case opLoad64:
			if !quickLoad[uint64](h, op, a+imm, 3) {
				goto step
			}
		case opLoadSigned8:
			if !quickLoad[int8](h, op, a+imm, 0) {
				goto step
			}
		case opLoadSigned16:
			if !quickLoad[int16](h, op, a+imm, 1) {
				goto step
			}
		case opLoadSigned32:
			if !quickLoad[int32](h, op, a+imm, 2) {
				goto step
			}
		case opLoadSingle:
			if !quickLoad[uint32](h, op, a+imm, 2) {
				goto step
			}
			r[op.dst] |= riscv.Box
		case opStore8:
			if !quickStore[uint8](h, op, a+imm, 0) {
				goto step
			}
		case opStore16:
			if !quickStore[uint16](h, op, a+imm, 1) {
				goto step
			}
		case opStore32:
			if !quickStore[uint32](h, op, a+imm, 2) {
				goto step
			}
		case opStore64:
			if !quickStore[uint64](h, op, a+imm, 3) {
				goto step
			}

		case opNote:
			q.effect(op, op.dst, r[op.dst])
		case opNoteFloat:
			if q.effect(op, op.dst, r[op.dst]); h.CSRs[riscv.Fcsr] != q.fcsr {
				q.budget, h.PC = q.budget+int64(op.left)-1, (q.base+uint64(op.offset)+uint64(op.length))&h.mask
				return false
			}
		case opNoteJump:
			q.effect(op, op.dst, h.extend(q.base+uint64(op.offset)+uint64(op.length)))
		case opNoteStore:
			if !h.noteStore(op, a+imm) {
				goto step
			}

		case opNeedFloats:
			if !h.floatsAreDirty() {
				goto step
			}
		case opGeneral:
			if !h.interpretGeneral(q.page.general[op.imm]) {
				goto step
			}
		default:
			goto step
		}
	}
step:
	q.budget += int64(op.left)
	h.PC = q.base + uint64(op.offset)
	return false
taken:
	q.budget += int64(op.left) - 1
	target = uint64(op.imm)
	goto enter
}

func word(v uint64) uint64 { return uint64(int32(v)) }

type integer interface {
	int8 | int16 | int32 | uint8 | uint16 | uint32 | uint64
}

func quickLoad[T integer](h *Hart, op *quickOp, address uint64, logSize uint8) bool {
	address &= h.mask
	e := &h.quick.loads.Pages[address/PageSize%tlb.Entries]
	if address-e.Start >= e.Limit[logSize] || address&(1<<logSize-1)&h.quick.misaligned != 0 {
		return false
	}
	h.Regs[op.dst] = uint64(*(*T)(unsafe.Add(nil, address+e.ToHost)))
	return true
}

func quickStore[T integer](h *Hart, op *quickOp, address uint64, logSize uint8) bool {
	address &= h.mask
	e := &h.quick.stores.Pages[address/PageSize%tlb.Entries]
	if address-e.Start >= e.Limit[logSize] || address&(1<<logSize-1)&h.quick.misaligned != 0 {
		return false
	}
	*(*T)(unsafe.Add(nil, address+e.ToHost)) = T(h.Regs[op.b])
	return true
}

func (h *Hart) interpretGeneral(op *ir.Op) bool {
	switch r := &h.Regs; op.Kind {
	case ir.Compute:
		r[op.Dst] = op.Eval(r[op.A], r[op.B]+uint64(op.Imm))
	case ir.Unbox:
		r[op.Dst] = riscv.Unbox(r[op.A])
	default:
		rounding := h.rounding(&op.Float)
		if rounding > softfloat.NearestAway {
			return false
		}
		result, flags := op.Float.Eval(rounding, r[op.A], r[op.B], r[op.C])
		r[op.Dst] = result
		h.CSRs[riscv.Fcsr] |= uint64(flags)
	}
	return true
}
