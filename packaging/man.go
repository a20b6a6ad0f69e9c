package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
)

const manEnding = `.SH EXIT STATUS
.TP
.B 0
All was checked and is fine.
.TP
.B 1
A violation or a mismatch was found. This wins over 2.
.TP
.B 2
The input was bad, or something could not be checked.
.SH SEE ALSO
The manual, which starts at
.IR /usr/share/doc/concord/README.md .
.B concord examples
writes the files that it uses.
`

// manPage says in roff what the help of every command says. The pages of
// package cli-docs would give each flag two dashes and a value.
func manPage(root *cli.Command, version string) string {
	var page strings.Builder
	fmt.Fprintf(&page, `.TH CONCORD 1 "" "concord %s" "User Commands"
.nh
.ad l
.SH NAME
concord \- %s
.SH SYNOPSIS
.B concord
.IR command " [" options "] [" arguments ]
.SH DESCRIPTION
Options take one dash, may follow the arguments, and apply from left to right.
Results go to standard output, and messages to standard error.
.SH COMMANDS
`, roff(version), roff(root.Usage))
	for _, cmd := range root.VisibleCommands() {
		describe(&page, root.Name, cmd)
	}
	return page.String() + manEnding
}

func describe(page *strings.Builder, parent string, cmd *cli.Command) {
	name := parent + " " + cmd.Name
	fmt.Fprintf(page, ".SS %s\n%s.\n", roff(cmp.Or(cmd.UsageText, name+" "+cmd.ArgsUsage)), roff(strings.ToUpper(cmd.Usage[:1])+cmd.Usage[1:]))
	category := func(flag cli.Flag) string { return flag.(cli.CategorizableFlag).GetCategory() }
	flags, heading := cmd.VisibleFlags(), ""
	slices.SortStableFunc(flags, func(a, b cli.Flag) int { return cmp.Compare(category(a), category(b)) })
	for _, flag := range flags {
		if category(flag) != heading {
			heading = category(flag)
			fmt.Fprintf(page, ".PP\n.I %s\n", roff(strings.TrimLeft(heading, "0123456789. ")))
		}
		form, usage, _ := strings.Cut(cli.FlagStringer(flag), "\t")
		fmt.Fprintf(page, ".TP\n.B %s\n%s\n", roff(form), roff(usage))
	}
	for _, sub := range cmd.VisibleCommands() {
		describe(page, name, sub)
	}
}

// roff keeps a line of text from being taken for requests.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, `"`, `\(dq`, "'", `\(aq`, "`", `\(ga`, "\n", " ").Replace(strings.TrimSpace(text))
}
