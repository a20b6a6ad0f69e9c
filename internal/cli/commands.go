package cli

import "github.com/urfave/cli/v3"

// commands lists the commands in the order of the help.
var commands = []struct {
	name  string
	build func(*app) *cli.Command
}{
	{"run", (*app).runCommand},
	{"model", (*app).modelCommand},
	{"gen", (*app).genCommand},
	{"compare", (*app).compareCommand},
	{"merge", (*app).mergeCommand},
	{"decode", (*app).decodeCommand},
	{"check", (*app).checkCommand},
	{"axe", (*app).axeCommand},
	{"hunt", (*app).huntCommand},
	{"study", (*app).studyCommand},
	{"emu", (*app).emuCommand},
	{"diff", (*app).diffCommand},
	{"fuzz", (*app).fuzzCommand},
	{"lib", (*app).libCommand},
	{"farm", (*app).farmCommand},
	{"shrink", (*app).shrinkCommand},
	{"report", (*app).reportCommand},
	{"targets", (*app).targetsCommand},
	{"doctor", (*app).doctorCommand},
	{"examples", (*app).examplesCommand},
	{"links", (*app).linksCommand},
	{"completion", (*app).completionCommand},
}

// commandsFor returns the command that arguments name, since building all
// takes as long as a small job does. If they name none, or completion, it returns all.
func (a *app) commandsFor(args []string) (all []*cli.Command) {
	for _, c := range commands {
		if len(args) > 0 && args[0] == c.name && c.name != "completion" {
			return []*cli.Command{c.build(a)}
		}
	}
	for _, c := range commands {
		all = append(all, c.build(a))
	}
	return all
}
