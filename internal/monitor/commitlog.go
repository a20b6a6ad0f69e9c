package monitor

import (
	"bufio"
	"encoding/binary"
	hexadecimal "encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// NewCommitLog returns a trace in the format of Spike's --log-commits.
func NewCommitLog(w *bufio.Writer) *Trace {
	l := &commitLog{w: w}
	return &Trace{To: Forever, w: w, record: l.record}
}

type commitLog struct {
	w *bufio.Writer
	// implicit holds the last values of the CSRs that change without being named.
	implicit map[riscv.CSR]uint64
}

func (l *commitLog) record(b *board.Board, c *rv.Commit) {
	h, size := b.Hart, b.XLEN()/8
	if l.implicit == nil || c.Trapped {
		l.implicit = map[riscv.CSR]uint64{}
		l.written(h, c)
	}
	if c.Trapped {
		return
	}
	line := append(l.w.AvailableBuffer(), "core   0: "...)
	line = appendHex(append(line, '0'+byte(c.Priv), ' '), c.PC, size)
	line = append(appendHex(append(line, " ("...), uint64(c.Word), riscv.Length(c.Word)), ')')
	// Spike lists registers and CSRs together, by their numbers.
	var csrs []riscv.CSR
	if c.ChangedCSRs {
		csrs = l.written(h, c)
	}
	before, _ := slices.BinarySearch(csrs, riscv.CSR(c.Dest%32))
	line = appendCSRs(line, h, csrs[:before])
	if c.Dest != 0 {
		file, width := " x", size
		if c.Dest >= riscv.F0 {
			if file, width = " f", 4; h.Config().ISA.Has(riscv.D) {
				width = 8
			}
		}
		if line = strconv.AppendUint(append(line, file...), uint64(c.Dest%32), 10); c.Dest%32 < 10 {
			line = append(line, ' ')
		}
		line = appendHex(append(line, ' '), c.Value, width)
	}
	line = appendCSRs(line, h, csrs[before:])
	if c.Load.Size > 0 {
		line = appendHex(append(line, " mem "...), c.Load.Address, size)
	}
	if c.Store.Size > 0 {
		line = appendHex(append(line, " mem "...), c.Store.Address, size)
		line = appendHex(append(line, ' '), c.Store.Value, int(c.Store.Size))
	}
	l.w.Write(append(line, '\n'))
}

// written returns the CSRs that a step has written, in order. Like Spike it names mstatus for sstatus, and so on.
func (l *commitLog) written(h *rv.Hart, c *rv.Commit) (csrs []riscv.CSR) {
	switch named := c.CSR.Number; {
	case !c.CSR.Writes:
	case named == riscv.Sstatus || named == riscv.Sie || named == riscv.Sip:
		csrs = append(csrs, named+riscv.Mstatus-riscv.Sstatus)
	case named == riscv.Fcsr:
		csrs = append(csrs, riscv.Fflags, riscv.Frm)
	default:
		csrs = append(csrs, named)
	}
	for _, csr := range [...]riscv.CSR{riscv.Fflags, riscv.Mstatus} {
		if value, _ := h.CSR(csr); value != l.implicit[csr] {
			csrs, l.implicit[csr] = append(csrs, csr), value
		}
	}
	slices.Sort(csrs)
	return slices.Compact(csrs)
}

func appendCSRs(line []byte, h *rv.Hart, csrs []riscv.CSR) []byte {
	for _, csr := range csrs {
		value, _ := h.CSR(csr)
		line = appendHex(fmt.Appendf(line, " c%d_%v ", uint16(csr), csr), value, h.Config().ISA.XLEN/8)
	}
	return line
}

// appendHex appends the low bytes of a value, with all their digits.
func appendHex(line []byte, value uint64, size int) []byte {
	var bytes [8]byte
	binary.BigEndian.PutUint64(bytes[:], value)
	return hexadecimal.AppendEncode(append(line, "0x"...), bytes[8-size:])
}
