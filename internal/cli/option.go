package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/suite"
)

// An option is a flag in the manner of herdtools7: one dash, and applied from
// left to right.
type option struct {
	names string // separated by spaces
	arg   string // what the help calls its value; empty if it takes none
	usage string // empty hides it from the help
	set   func(text string) error
}

// Set, String, Get and IsBoolFlag make an option a cli.Value.
func (o *option) Set(text string) error { return o.set(text) }
func (o *option) String() string        { return "" }
func (o *option) Get() any              { return o }
func (o *option) IsBoolFlag() bool      { return o.arg == "" }

// flags returns options as the flags under one heading of the help.
func flags(heading string, options ...option) []cli.Flag {
	var list []cli.Flag
	for _, o := range options {
		names := strings.Fields(o.names)
		list = append(list, &cli.GenericFlag{
			Name: names[0], Aliases: names[1:], Usage: o.usage, Category: heading, Hidden: o.usage == "", Value: &o, Local: true,
		})
	}
	return list
}

// indexOfOption returns the place of the option that has a name, or -1.
func indexOfOption(options []option, name string) int {
	return slices.IndexFunc(options, func(o option) bool { return slices.Contains(strings.Fields(o.names), name) })
}

// words returns those of a command line that give an option a value, as a replay needs them.
func (o option) words(value string) []string {
	name := "-" + strings.Fields(o.names)[0]
	if o.arg == "" {
		return []string{strings.TrimSuffix(name+"="+value, "=true")}
	}
	return []string{name, value}
}

// noted makes options add the words of each use to a list.
func noted(words *[]string, options ...option) []option {
	return watched(func(o option, value string) { *words = append(*words, o.words(value)...) }, options...)
}

// watched makes options tell a function of each use.
func watched(tell func(o option, value string), options ...option) []option {
	for i, o := range options {
		options[i].set = func(text string) error {
			tell(o, text)
			return o.set(text)
		}
	}
	return options
}

func init() {
	// The help shows flags as they are typed.
	cli.FlagStringer = func(flag cli.Flag) string {
		text := "-" + strings.Join(flag.Names(), ", -")
		if generic, ok := flag.(*cli.GenericFlag); ok {
			text += " " + generic.Value.(*option).arg
		}
		return text + "\t" + flag.(cli.DocGenerationFlag).GetUsage()
	}
}

// The functions below return the set function for a kind of value.

func setText(target *string) func(string) error {
	return func(text string) error {
		*target = text
		return nil
	}
}

func appendText(target *[]string) func(string) error {
	return func(text string) error {
		*target = append(*target, text)
		return nil
	}
}

// setBool takes true or false. An option with no arg gets true.
func setBool(target *bool) func(string) error {
	return func(text string) (err error) {
		if *target, err = strconv.ParseBool(text); err != nil {
			return errors.New("expected true or false")
		}
		return nil
	}
}

// setCount takes a number from low to high, which may end in k, M or G.
func setCount(target *int, low, high int) func(string) error {
	return func(text string) error {
		digits := strings.TrimRight(text, "kKmMgG")
		unit := map[string]int{"": 1, "k": 1e3, "m": 1e6, "g": 1e9}[strings.ToLower(text[len(digits):])]
		n, err := strconv.Atoi(digits)
		if err != nil || unit == 0 || n < 0 || n > high/unit || n*unit < low {
			return fmt.Errorf("expected a number from %d to %d, which may end in k, M or G", low, high)
		}
		*target = n * unit
		return nil
	}
}

// setDuration takes a time such as 2s or 1m30s, or a number of seconds.
func setDuration(target *time.Duration) func(string) error {
	return func(text string) (err error) {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		if *target, err = time.ParseDuration(text); err != nil || *target <= 0 {
			return errors.New("expected a time such as 2s or 500ms")
		}
		return nil
	}
}

// setWord takes one of some words, in either case.
func setWord(target *string, words ...string) func(string) error {
	return func(text string) error {
		i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, text) })
		if i < 0 {
			return fmt.Errorf("expected one of %s", strings.Join(words, ", "))
		}
		*target = words[i]
		return nil
	}
}

// splitList returns the words of a value, which commas or spaces separate.
func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

// ignore takes any value, for a flag of another tool that has no effect here.
func ignore(string) error { return nil }

// refuse takes no value, for a flag of another tool that concord cannot obey.
func refuse(why string) func(string) error {
	return func(string) error { return errors.New("unsupported: " + why) }
}

// selectionOptions returns the flags that pick and change tests.
func selectionOptions(s *suite.Selection) []option {
	return []option{
		{"names", "FILE", "keep only the tests that FILE names", s.IncludeFile},
		{"excl", "FILE", "leave out the tests that FILE names", s.ExcludeFile},
		{"oknames", "A,B", "keep only these tests", s.Include},
		{"nonames", "A,B", "leave out these tests", s.Exclude},
		{"rename", "FILE", "rename tests, before all else", s.ReadRenames},
		{"kinds", "FILE", "replace the quantifiers of tests", s.ReadKinds},
		{"conds", "FILE", "replace the conditions of tests", s.ReadConditions},
	}
}
