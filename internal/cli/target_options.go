package cli

import (
	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/target"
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
