package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/trace"
)

// setupFlags returns the flags of a target and -model, which also note their use in a setup.
func setupFlags(setup *finding.Setup, o *target.Options) (list []cli.Flag) {
	for _, group := range targetOptions(&setup.Target, o) {
		for i, option := range group.options {
			group.options[i].set = func(text string) error {
				if path, err := filepath.Abs(text); option.arg == "FILE" && err == nil {
					text = path
				}
				if option.names != "target" {
					setup.Flags = append(setup.Flags, option.words(text)...)
				}
				return option.set(text)
			}
		}
		list = append(list, flags(group.heading, group.options...)...)
	}
	const models = "sc, tso, pso, wmo, rvwmo or armv8" // POW knows no dependencies
	return append(list, flags("Judging", option{"model", "NAME", models + " (default: that of the architecture)", func(text string) error {
		model, err := trace.ParseModel(text)
		if err != nil || model == trace.POW {
			return errors.New("expected " + models)
		}
		setup.Model = strings.ToLower(model.String())
		return nil
	}})...)
}

// openSetup returns the target that the words of a setup name.
func openSetup(ctx context.Context, setup finding.Setup) (target.Target, error) {
	var known []option
	options := target.Options{Config: harness.DefaultConfig()}
	for _, group := range targetOptions(new(string), &options) {
		known = append(known, group.options...)
	}
	for words := setup.Flags; len(words) > 0; words = words[1:] {
		name, value, _ := strings.Cut(strings.TrimPrefix(words[0], "-"), "=")
		i := indexOfOption(known, name)
		if i < 0 || known[i].arg != "" && len(words) == 1 {
			return nil, fmt.Errorf("%q is not a flag of a target with its value", words[0])
		} else if known[i].arg == "" {
			value = cmp.Or(value, "true")
		} else {
			value, words = words[1], words[1:]
		}
		if err := known[i].set(value); err != nil {
			return nil, fmt.Errorf("-%s: %w", name, err)
		}
	}
	return target.Open(ctx, setup.Target, options)
}
