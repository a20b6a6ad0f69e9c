package cli

import (
	"math"

	"github.com/concord-verify/concord/internal/bare"
)

// bareOptions returns the flags that describe the board of a bare-metal image.
func bareOptions(o *bare.Options) []option {
	return watched(func(string, string) { o.Given = true },
		option{"xlen", "N", "32 for RV32 (default 64)", o.SetXLEN},
		option{"harts", "N", "how many harts there are (default 4), or a list of their mhartids or MPIDRs", o.SetHarts},
		option{"ram", "ADDRESS:SIZE", "the memory that the image may use; it is loaded and entered at the start", o.SetRAM},
		option{"rom", "ADDRESS:SIZE", "load and enter the image there instead", o.SetROM},
		option{"console", "KIND:ADDRESS", "16550:A[:SPACING], pl011:A, byte:A, htif[:A], semihosting, dump:A:SIZE or port:A", o.SetConsole},
		option{"divisor", "N", "set up the UART, with this divisor of its clock", setCount(&o.Divisor, 1, math.MaxUint16)},
		option{"finish", "ADDRESS", "a register that takes 0x5555 for a pass, or else status<<16 | 0x3333", o.SetFinish},
		option{"start", "HOW", "how Arm cores start: hvc (default) or smc for PSCI, spin:ADDRESS, or reset", o.SetStart},
		option{"hertz", "N", "the timer's rate on a device that runs at full speed, which gets the full search", setCount(&o.Hertz, 1, math.MaxInt32)},
		option{"hex-width", "N", "bytes in each line of a hex image (default 4)", setCount(&o.HexWidth, 1, 256)},
		option{"patience", "TIME", "how long the image may show no sign of life", setDuration(&o.Patience)},
	)
}
