package cli

import (
	"errors"
	"math"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/bare"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/internal/target/gem5"
	"github.com/concord-verify/concord/internal/target/ssh"
)

// targetOptions returns the flags that choose a target and set it up, which
// run, hunt and shrink share. Each kind of target adds a line.
func targetOptions(name *string, o *target.Options) []optionGroup {
	return []optionGroup{
		{"Target", []option{
			{"target", "NAME", "native (default), qemu, qemu-system, exec:COMMAND, gem5:PATH, ssh:HOST, sim:mesi or sim:tsocc; see concord targets", setText(name)},
		}},
		{"Target: simulator", simulatorOptions(&o.Sim)},
		{"Target: bare metal", bareOptions(&o.Bare)},
		{"Target: gem5", gem5Options(&o.Gem5)},
		{"Target: ssh", sshOptions(&o.SSH)},
	}
}

// targetFlags returns those options as flags.
func targetFlags(name *string, o *target.Options) (list []cli.Flag) {
	for _, group := range targetOptions(name, o) {
		list = append(list, flags(group.heading, group.options...)...)
	}
	return list
}

// bareOptions returns the flags that describe the board of a bare-metal image.
func bareOptions(o *bare.Options) []option {
	return watched(func(option, string) { o.Given = true },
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

func gem5Options(o *gem5.Options) []option {
	return []option{
		{"gem5-set", "NAME=VALUE", "set a parameter wherever it is, or by its path, as in system.cpu[0].LQEntries=8", appendSetting(&o.Settings)},
		{"gem5-script", "FILE", "your own configuration script", setText(&o.Script)},
		{"gem5-arg", "WORD", "an argument of the script, such as --cores=4 for the default one", appendText(&o.Arguments)},
		{"gem5-isa", "ISA", "x86, arm or riscv, for a gem5 that has several", setWord(&o.ISA, gem5.ISAs...)},
		{"gem5-dir", "DIR", "keep the script, gem5's config.ini and its messages there", setText(&o.Folder)},
		{"gem5-timeout", "TIME", "how long gem5 may show no sign of life (default 2m)", setDuration(&o.Timeout)},
	}
}

func sshOptions(o *ssh.Options) []option {
	return []option{
		{"ssh-config", "FILE", "ssh's configuration file, in place of your own", setText(&o.Config)},
		{"ssh-option", "NAME=VALUE", "an option of ssh, as for its -o", appendSetting(&o.Settings)},
		{"ssh-timeout", "TIME", "how long the host may show no sign of life (default 1m)", setDuration(&o.Timeout)},
	}
}

func appendSetting(target *[]string) func(string) error {
	return func(text string) error {
		if strings.Index(text, "=") < 1 {
			return errors.New("expected NAME=VALUE")
		}
		return appendText(target)(text)
	}
}
