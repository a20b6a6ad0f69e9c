package harness

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
)

// snippets remembers the machine code that goes around and between the
// instructions of scripts. The same few pieces come again and again, and to
// lower one costs ten times as much as to copy it.
type snippets struct {
	b      *port.Builder
	frames map[registerSet]*frame
	codes  map[snippet][]byte
}

// maxSnippets bounds the memory of each table.
const maxSnippets = 1 << 15

// A registerSet has a bit for each register.
type registerSet uint64

func (s registerSet) list() (regs []port.Reg) {
	for ; s != 0; s &= s - 1 {
		regs = append(regs, port.Reg(bits.TrailingZeros64(uint64(s))))
	}
	return regs
}

// A frame is the start and the end of a function that lends registers to a
// thread of a script, given the thread's block.
type frame struct {
	lent        []port.Reg
	entry, exit []byte
	// log and base point at the thread's row and at this run's cells.
	log, base port.Reg
}

// A snippet is one operation, which needs no other register.
type snippet struct {
	value      int64
	kind       snippetKind
	reg, other port.Reg
}

type snippetKind uint16

const (
	setConstant snippetKind = iota // reg = value
	setSum                         // reg = other + value
	storeWord                      // four bytes of reg go to other + value
	clearFlags                     // reg is positive
)

func newSnippets(m *port.Machine) *snippets {
	return &snippets{port.NewBuilder(m), map[registerSet]*frame{}, map[snippet][]byte{}}
}

func (s *snippets) assemble(emit func()) *asm.Code {
	s.b.Reset()
	emit()
	code, err := s.b.Assemble()
	if err != nil {
		panic(err) // none of it is the test's
	}
	return code
}

func (s *snippets) frame(lent registerSet) (*frame, error) {
	if f := s.frames[lent]; f != nil {
		return f, nil
	} else if len(s.frames) == maxSnippets {
		clear(s.frames)
	}
	b, f := s.b, &frame{lent: lent.list()}
	spare, enough := b.Machine.Spare(f.lent)
	if !enough || slices.Contains(f.lent, b.Machine.SP) {
		return nil, errors.New("a thread that is recorded must leave the stack pointer and three more registers alone")
	}
	var middle asm.Label
	code := s.assemble(func() {
		b.Func(b.Label(), "", func() {
			b.Lend(f.lent, spare)
			log := b.Arg(0)
			base := b.Var(log.At(blockCopy))
			b.Set(log, log.At(blockLog))
			f.log, f.base, middle = log.Reg(), base.Reg(), b.Here()
		})
	})
	f.entry, f.exit, s.frames[lent] = code.Bytes[:code.Offset(middle)], code.Bytes[code.Offset(middle):], f
	return f, nil
}

func (s *snippets) code(of snippet) []byte {
	if code, known := s.codes[of]; known {
		return code
	} else if len(s.codes) == maxSnippets {
		clear(s.codes)
	}
	b, reg, other := s.b, port.Register(of.reg), port.Register(of.other)
	s.codes[of] = s.assemble(func() {
		switch {
		case of.kind == setConstant:
			b.Set(reg, k(of.value))
		case of.kind == setSum && of.value >= 0 && of.value < immediateLimit:
			b.Set(reg, other.Add(k(of.value)))
		case of.kind == setSum:
			b.Set(reg, k(of.value).Add(other))
		case of.kind == storeWord:
			b.Set(other.U32(int(of.value)), reg)
		default:
			b.ClearFlags(reg)
		}
	}).Bytes
	return s.codes[of]
}

// immediateLimit is above the offsets and addends that every machine can encode.
const immediateLimit = 2048
