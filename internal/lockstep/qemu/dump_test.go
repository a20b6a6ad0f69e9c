package qemu

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/concord-verify/concord/internal/isa/riscv"
)

// dump returns a short one, as -d cpu lays it out.
func dump(pc, status, last uint64) []byte {
	return fmt.Appendf(nil, " V      =   0\n pc       %016x\n mstatus  %016x\n x30/t5   %016x x31/t6   %016x\n", pc, status, 0, last)
}

// FuzzLog reads any text between two good dumps. Unless it is refused, it must not spoil the second.
func FuzzLog(f *testing.F) {
	f.Add(dump(4, 5, 6), uint64(8))
	f.Add(append(dump(4, 5, 6), " satp     00000000\n x31/t6   00000001\n"...), uint64(1<<63))
	f.Add(bytes.Replace(dump(4, 5, 6), []byte("0006\n"), []byte("\n"), 1), uint64(8))
	f.Add([]byte(trapPrefix+"hart:0, async:1, cause:0000000000000007, epc:0x0000000080000010, tval:0x0000000000000000, desc=m_timer\n"), uint64(0))
	f.Fuzz(func(t *testing.T, text []byte, value uint64) {
		if r, err := parseTrap(text); err == nil && !(r.Trapped && bytes.HasPrefix(text, []byte(trapPrefix[:len(trapPrefix)-1]))) {
			t.Errorf("%q gave %+v", text, r)
		}
		d, s := dumpReader{last: " x31/"}, new(state)
		for text = append(dump(1, 2, 3), text...); len(text) > 0; {
			n, err := d.read(text, s)
			if err != nil {
				return
			} else if n == 0 {
				break
			}
			text = text[n:]
		}
		good := dump(value, value+1, value+2)
		if n, err := d.read(good, s); err == nil && (n != len(good) || s.pc != value || s.csrs[riscv.Mstatus] != value+1 || s.regs[31] != value+2) {
			t.Errorf("read %d of %d bytes, and has pc %#x, mstatus %#x and t6 %#x", n, len(good), s.pc, s.csrs[riscv.Mstatus], s.regs[31])
		}
	})
}
