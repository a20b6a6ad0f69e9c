package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
)

// CompletionScripts ask `concord completion words`, and fall back on the names of files. The scripts
// of package cli would have flags applied as they are typed, and offer them with two dashes.
var CompletionScripts = map[string]string{
	"bash": `_concord() {
	local IFS=$'\n'
	COMPREPLY=($(concord completion words "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o bashdefault -o default -F _concord concord
`,
	"zsh": `#compdef concord
_concord() {
	local -a found=(${(f)"$(concord completion words "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	compadd -a found || _files
}
if [[ $funcstack[1] == _concord ]]; then _concord; else compdef _concord concord; fi
`,
	"fish": `function __concord_words
	set -l typed (commandline -opc)
	set -l word (commandline -ct)
	concord completion words $typed[2..] "$word" 2>/dev/null; or __fish_complete_path "$word"
end
complete -c concord -f -a '(__concord_words)'
`,
}

func (a *app) completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print the script with which a shell completes commands and flags", ArgsUsage: "bash|zsh|fish", SkipFlagParsing: true,
		Action: func(_ context.Context, cmd *cli.Command) error {
			switch args := cmd.Args(); {
			case args.First() == "words" && args.Len() > 1:
				words := completions(cmd.Root(), args.Tail())
				if len(words) == 0 {
					a.raise(Unchecked)
				}
				for _, word := range words {
					fmt.Fprintln(a.stdout, word)
				}
			case args.Len() == 1 && CompletionScripts[args.First()] != "":
				a.stdout.WriteString(CompletionScripts[args.First()])
			case args.Len() == 1 && slices.Contains([]string{"-h", "-help", "--help"}, args.First()):
				return cli.ShowSubcommandHelp(cmd)
			default:
				return errors.New("completion needs bash, zsh or fish")
			}
			return nil
		},
	}
}

// completions returns the commands or flags that the last of some words could become.
func completions(root *cli.Command, typed []string) (words []string) {
	cmd, begun := Named(root, typed[:len(typed)-1]), typed[len(typed)-1]
	if strings.HasPrefix(begun, "-") {
		for _, flag := range cmd.VisibleFlags() {
			for _, name := range flag.Names() {
				words = append(words, "-"+name)
			}
		}
	} else if len(typed) < 2 || !strings.HasPrefix(typed[len(typed)-2], "-") {
		for _, sub := range cmd.VisibleCommands() {
			words = append(words, sub.Name)
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, begun) })
}

// Named returns the command that would get a flag after some arguments.
func Named(root *cli.Command, args []string) *cli.Command {
	cmd := root
	for _, arg := range args {
		if sub := cmd.Command(arg); sub != nil && sub.SkipFlagParsing && root.Command(arg) != nil { // farm passes them on
			cmd = root.Command(arg)
		} else if sub != nil {
			cmd = sub
		}
	}
	return cmd
}

// Tree returns concord with all its commands, to be described and not run.
func Tree() *cli.Command {
	a := &app{args: []string{"concord"}}
	return a.root(a.commandsFor(nil)...)
}
