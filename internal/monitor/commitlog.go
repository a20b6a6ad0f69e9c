package monitor

import (
	"bufio"
	"encoding/binary"
	hexadecimal "encoding/hex"
	"fmt"
	"strconv"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// NewCommitLog returns a trace in the format of Spike's --log-commits.
func NewCommitLog(w *bufio.Writer) *Trace {
	l := &commitLog{w: w}
	return &Trace{To: Forever, record: l.record}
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
		l.appendCSRs(nil, h, c)
	}
	if c.Trapped {
		return
	}
	line := append(l.w.AvailableBuffer(), "core   0: "...)
	line = appendHex(append(line, '0'+byte(c.Priv), ' '), c.PC, size)
	line = append(appendHex(append(line, " ("...), uint64(c.Word), riscv.Length(c.Word)), ')')
	if c.ChangedCSRs {
		line = l.appendCSRs(line, h, c)
	}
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
	if c.Load.Size > 0 {
		line = appendHex(append(line, " mem "...), c.Load.Address, size)
	}
	if c.Store.Size > 0 {
		line = appendHex(append(line, " mem "...), c.Store.Address, size)
		line = appendHex(append(line, ' '), c.Store.Value, int(c.Store.Size))
	}
	l.w.Write(append(line, '\n'))
}

// appendCSRs appends the CSRs that a step has written. Like Spike it names mstatus for sstatus, and so on.
func (l *commitLog) appendCSRs(line []byte, h *rv.Hart, c *rv.Commit) []byte {
	var written riscv.CSR
	if c.CSR.Writes {
		written = c.CSR.Number
	}
	if written == riscv.Sstatus || written == riscv.Sie || written == riscv.Sip {
		written += riscv.Mstatus - riscv.Sstatus
	}
	add := func(csr riscv.CSR, value uint64) {
		line = appendHex(fmt.Appendf(line, " c%d_%v ", uint16(csr), csr), value, h.Config().ISA.XLEN/8)
	}
	for _, csr := range [...]riscv.CSR{riscv.Fflags, riscv.Frm, riscv.Mstatus} {
		value, _ := h.CSR(csr)
		if value != l.implicit[csr] || csr == written || written == riscv.Fcsr && csr != riscv.Mstatus {
			add(csr, value)
		}
		l.implicit[csr] = value
	}
	if _, done := l.implicit[written]; !done && written != 0 && written != riscv.Fcsr {
		value, _ := h.CSR(written)
		add(written, value)
	}
	return line
}

// appendHex appends the low bytes of a value, with all their digits.
func appendHex(line []byte, value uint64, size int) []byte {
	var bytes [8]byte
	binary.BigEndian.PutUint64(bytes[:], value)
	return hexadecimal.AppendEncode(append(line, "0x"...), bytes[8-size:])
}
