package cli

import "github.com/urfave/cli/v3"

// commands lists the commands in the order of the help.
func (a *app) commands() []*cli.Command {
	return []*cli.Command{
		a.runCommand(),
		a.modelCommand(),
		a.genCommand(),
		a.compareCommand(),
		a.mergeCommand(),
		a.checkCommand(),
		a.axeCommand(),
		a.emuCommand(),
		a.diffCommand(),
		a.fuzzCommand(),
		a.libCommand(),
		a.targetsCommand(),
	}
}

// links maps the names of other tools to the command that a link of that name runs.
var links = map[string][]string{
	"herd7":     {"model"},
	"litmus7":   {"run"},
	"diy7":      {"gen", "all"},
	"diyone7":   {"gen", "one"},
	"diycross7": {"gen", "cross"},
	"mcompare7": {"compare"},
	"msum7":     {"merge"},
	"axe":       {"axe"},
}
