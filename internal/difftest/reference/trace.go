package reference

import (
	"math"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// trace records the steps that the hart can take quickly, each in one record.
// It sets the library's speed. It returns false if the next step needs Step.
func (r *runner) trace() bool {
	h, b, memory, fcsr := r.hart, r.next, r.library.header[fMemory], r.hart.CSRs[riscv.Fcsr]
	narrow := r.layout.XLEN == 32
	if narrow {
		r.layout.Encode(r.shown.block(), h, 0)
	}
	effects := h.Trace()
	flagged := h.CSRs[riscv.Fcsr] != fcsr
	plain, next := effects, h.PC
	if flagged {
		plain, next = effects[:len(effects)-1], effects[len(effects)-1].PC
	}
	count, first, pcHigh := b.count, b.count, r.pcHigh
	for i := range plain {
		e := &plain[i]
		if i > 0 {
			b.records[count-1].pc = e.PC | pcHigh
		}
		out := &b.records[count]
		switch {
		case e.Size != 0:
			if !r.mirror.marked(e.Physical) {
				b.count = count
				r.recordMark(e.Physical)
				r.addPart(r.library.inData(fSteps.Offset()), h.Steps-uint64(len(effects)-i+b.count+1), 0)
				count, out = b.count, &b.records[b.count]
			}
			offset := e.Physical % 8
			mask := arith.LowBytes(e.Size) << (8 * offset)
			out.head = (memory+e.Physical-offset)<<addressShift | (1<<e.Size-1)<<offset<<maskShift | stepTag | storeTag
			out.value, b.old[count] = e.Before&^mask|e.Value<<(8*offset)&mask, e.Before>>(8*offset)
		case narrow && e.Dest != 0: // two registers share a word
			word, shift := &r.shown[blockAt/8+e.Dest%64/2], 32*(e.Dest&1)
			*word = *word&^(math.MaxUint32<<shift) | uint64(uint32(e.Value))<<shift
			out.head, out.value = r.places[e.Dest%64]|stepTag, *word
		default:
			out.head, out.value = r.places[e.Dest%64]|stepTag, e.Value
		}
		count++
	}
	if b.count = count; count > first {
		b.records[count-1].pc = next | pcHigh
	}
	if flagged {
		r.commit = rv.Commit{Dest: effects[len(plain)].Dest, ChangedCSRs: true}
		r.recordAll()
	}
	return flagged || len(effects) >= rv.CompleteTrace
}
