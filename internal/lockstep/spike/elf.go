package spike

import (
	"debug/elf"
	"encoding/binary"

	"github.com/concord-verify/concord/internal/rv/board"
)

// An executable is an ELF file for Spike's loader.
type executable struct {
	bytes    []byte
	segments []board.Segment // whose Data lies in bytes
}

func (e *executable) put(size int, values ...uint64) {
	for _, v := range values {
		e.bytes = binary.LittleEndian.AppendUint64(e.bytes, v)[:len(e.bytes)+size]
	}
}

// newExecutable returns the file with some segments, and the two symbols of HTIF unless they are 0.
func newExecutable(xlen int, entry uint64, segments []board.Segment, toHost, fromHost uint64) *executable {
	const names = "\x00.strtab\x00.symtab\x00tohost\x00fromhost\x00"
	const strtabName, symtabName, toHostName, fromHostName = 1, 9, 17, 24
	e, w := new(executable), xlen/8
	header, program, section, symbol := uint64(40+3*w), uint64(8+6*w), uint64(16+6*w), uint64(8+2*w)
	sections := header + program*uint64(len(segments))
	symbols := sections + 3*section
	strings := symbols + 3*symbol

	e.bytes = append([]byte(elf.ELFMAG), byte(w/4), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT), 0, 0, 0, 0, 0, 0, 0, 0, 0)
	e.put(2, uint64(elf.ET_EXEC), uint64(elf.EM_RISCV))
	e.put(4, uint64(elf.EV_CURRENT))
	e.put(w, entry, header, sections)
	e.put(4, 0)
	e.put(2, header, program, uint64(len(segments)), section, 3, 1)
	at := strings + uint64(len(names))
	for _, s := range segments {
		size := uint64(len(s.Data))
		e.put(w, uint64(elf.PT_LOAD), at, s.Base, s.Base, size, size) // the flags are zero, wherever they lie
		e.put(int(program)-6*w, 0)
		at += size
	}
	for _, s := range [][5]uint64{{}, {strtabName, uint64(elf.SHT_STRTAB), strings, uint64(len(names))}, {symtabName, uint64(elf.SHT_SYMTAB), symbols, 3 * symbol, 1}} {
		e.put(4, s[0], s[1])
		e.put(w, 0, 0, s[2], s[3])
		e.put(4, s[4], 0)
		e.put(w, 0, 0)
	}
	for _, s := range [][2]uint64{{}, {toHostName, toHost}, {fromHostName, fromHost}} {
		if toHost == 0 {
			s[0] = 0
		}
		e.put(w, s[0], s[1]) // all else is zero
		e.put(8, 0)
	}
	e.bytes = append(e.bytes, names...)
	e.bytes = append(make([]byte, 0, at), e.bytes...)
	for _, s := range segments {
		e.bytes = append(e.bytes, s.Data...)
		e.segments = append(e.segments, board.Segment{Range: s.Range, Data: e.bytes[len(e.bytes)-len(s.Data):]})
	}
	return e
}

// replace changes an instruction that the file loads, and reports whether it was there.
func (e *executable) replace(address uint64, old, word uint32) (found bool) {
	for _, s := range e.segments {
		if s.Contains(address, 4) && binary.LittleEndian.Uint32(s.Data[address-s.Base:]) == old {
			binary.LittleEndian.PutUint32(s.Data[address-s.Base:], word)
			found = true
		}
	}
	return found
}
