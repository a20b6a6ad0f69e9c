package bare

import (
	"errors"
	"testing"

	"github.com/concord-verify/concord/litmus"
)

// FuzzBoard checks that any flags that are taken give parts that lie apart, within RAM.
func FuzzBoard(f *testing.F) {
	f.Add("4", "0x80000000:16M", "16550:0x10000000:4", "reset", false)
	f.Add("0,0x100", "1G:256K", "dump:0:4K", "spin:0xd8", true)
	f.Fuzz(func(t *testing.T, harts, ram, console, start string, isArm bool) {
		var o Options
		if errors.Join(o.SetHarts(harts), o.SetRAM(ram), o.SetConsole(console), o.SetStart(start)) != nil {
			return
		}
		b, err := o.Board(map[bool]litmus.Arch{true: litmus.AArch64, false: litmus.RISCV}[isArm])
		if err != nil {
			return
		}
		parts := append(b.devices(), b.Image, b.Arena, b.state, b.heap)
		for i, part := range parts {
			if isMemory := i >= len(b.devices()); b.RAM.Contains(part.Base, part.Size) != isMemory {
				t.Errorf("%v is misplaced, as RAM is %v", part, b.RAM)
			}
			for _, other := range parts[max(i+1, len(b.devices())):] {
				if overlap(part, other) {
					t.Errorf("%v overlaps %v", part, other)
				}
			}
		}
	})
}
