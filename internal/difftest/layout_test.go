package difftest

import "testing"

// FuzzLayout checks that the CSRs of a layout lie apart, within its block.
func FuzzLayout(f *testing.F) {
	for _, l := range Layouts() {
		f.Add(l.Name)
	}
	f.Add(" NJU32+mcause+0x7c0 ")
	f.Fuzz(func(t *testing.T, text string) {
		l, err := ParseLayout(text)
		if err != nil {
			return
		}
		taken := map[int]bool{l.PC: true, l.Mode: true}
		for _, slot := range l.CSRs {
			if taken[slot.Offset] || slot.Offset < l.Register(l.Registers()) || slot.Offset+l.XLEN/8 > l.Size || l.Size > MaxBlock {
				t.Fatalf("%v is at %d of %d bytes", slot.CSR, slot.Offset, l.Size)
			}
			taken[slot.Offset] = true
		}
	})
}
