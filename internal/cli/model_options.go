package cli

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/enum"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/suite"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// modelOptions holds the flags of the model command.
type modelOptions struct {
	model.Options
	selection            suite.Selection
	focus                model.Focus
	timeout              time.Duration
	badFlag              string
	json, explain, exit  bool
	show, output, suffix string
	view                 model.View
	all                  []option
	confDepth            int
}

// maxPictures is how many executions of a test are drawn, unless -nshow says.
const maxPictures = 200

func newModelOptions() *modelOptions {
	return &modelOptions{
		Options: model.Options{Unroll: model.DefaultUnroll}, show: "none",
		view: model.View{Limit: maxPictures, Kinds: enum.Memory | enum.Fence},
	}
}

func (o *modelOptions) flags() (list []cli.Flag) {
	add := func(heading string, options ...option) {
		o.all, list = append(o.all, options...), append(list, flags(heading, options...)...)
	}
	add("1. Which model", append(modelChoice(&o.Options),
		option{"set-libdir include", "DIR", "", appendText(&o.Include)},
		option{"skipchecks skipcheck", "A,B", "leave out these checks of the model", appendWords(&o.Skip)},
		option{"through", "WHAT", "all or invalid: let no check reject; none (default)",
			setFrom(&o.Through, map[string]bool{"all": true, "invalid": true, "none": false})},
		option{"archcheck", "BOOL", "refuse a model of another architecture (default true)", setNot(&o.AnyArch)},
		option{"conf", "FILE", "read flags from lines of the form `key value`", o.readConf},
	)...)
	add("2. How far to search",
		option{"timeout", "TIME", "give up on a test after this long", o.setTimeout},
		option{"speedcheck", "HOW", "true: only the executions that decide the condition; fast: only the first",
			setFrom(&o.focus, map[string]model.Focus{"false": model.AllStates, "true": model.Witnesses, "fast": model.FirstWitness})},
		option{"checkfilter", "BOOL", "obey the filters of tests (default true)", setNot(&o.NoFilter)},
	)
	add("3. Which tests", selectionOptions(&o.selection)...)
	add("4. Output",
		option{"explain", "", "say why the condition's states are allowed or forbidden", setBool(&o.explain)},
		option{"json", "", "print JSON Lines in place of herd7's log", setBool(&o.json)},
		option{"hexa", "BOOL", "print values in hexadecimal", setBool(&o.Hex)},
		option{"badflag", "FLAG", "print Undef for a test that raises this flag", setText(&o.badFlag)},
		option{"exit", "BOOL", "stop at the first test that cannot be checked", setBool(&o.exit)},
	)
	add("5. Pictures",
		option{"o", "DIR", "write FILE.dot and FILE.svg here; - prints the DOT", setText(&o.output)},
		option{"show", "WHICH", "draw executions: prop, neg, cond, wit, all or none (default)", setWord(&o.show, "prop", "neg", "cond", "wit", "all", "none")},
		option{"showflag", "FLAG", "draw the executions that raise this flag", setText(&o.view.Flag)},
		option{"nshow", "N", fmt.Sprintf("draw at most this many for each test (default %d)", maxPictures), setCount(&o.view.Limit, 1, math.MaxInt32)},
		option{"doshow", "A,B", "also draw these relations of the model", appendWords(&o.view.Add)},
		option{"unshow", "A,B", "do not draw these", appendWords(&o.view.Remove)},
		option{"showevents", "WHICH", "mem, memf (default: with fences), noregs, nobranches or all", o.setEvents},
		option{"showone", "BOOL", "", setFrom(&o.view.Limit, map[string]int{"true": 1, "false": maxPictures})},
		option{"suffix", "TEXT", "", o.setSuffix},
	)
	add("", inheritedModelOptions()...)
	return list
}

// modelChoice returns the flags by which every command chooses a model. The
// command may know further names for one.
func modelChoice(m *model.Options, names ...string) []option {
	addVariants := func(text string) error {
		return errors.Join(litmus.CheckVariants(0, text), appendWords(&m.Variants)(text))
	}
	return []option{
		{"model cat", "NAME", "a .cat file, or one of " + strings.Join(append(model.Names(), names...), ", ") + " (default: by architecture)", setText(&m.Name)},
		{"I", "DIR", "look for .cat files here too", appendText(&m.Include)},
		{"variant", "A,B", "turn on variants of the model", addVariants},
		{"unroll", "N", fmt.Sprintf("how often the model lets a loop go round again (default %d)", model.DefaultUnroll), setCount(&m.Unroll, 0, 10_000)},
	}
}

// setEvents takes herd7's names for the kinds of event to draw.
func (o *modelOptions) setEvents(text string) error {
	const memf, noregs, nobranches = enum.Memory | enum.Fence, ^(enum.ReadRegister | enum.WriteRegister), ^(enum.Branch | enum.Pick)
	return setFrom(&o.view.Kinds, map[string]enum.Kind{
		"mem": enum.Memory, "memory": enum.Memory, "memf": memf, "memfence": memf, "memfault": memf,
		"noregs": noregs, "noreg": noregs, "nobranches": nobranches, "nobranch": nobranches, "all": ^enum.Kind(0),
	})(text)
}

// inheritedModelOptions returns the rest of herd7's flags and keys.
func inheritedModelOptions() []option {
	const noViewer, otherLanguages = "-o writes SVG, which a browser shows", "it is for C and LISA tests"
	options := []option{
		{"v q web", "", "", ignore},
		{"gv evince preview", "", "", refuse(noViewer)},
		{"version libdir", "", "", refuse("`concord -version` gives the version, and the library is built in")},
		{"view", "PROGRAM", "", refuse(noViewer)},
		{"bell macros", "FILE", "", refuse(otherLanguages)},
		{"c11", "", "", refuse(otherLanguages)},
	}
	// These would change the results, so only herd7's default will do.
	for name, usual := range map[string]string{
		"badexecs": "true", "candidates": "false", "endian": "little", "initwrites": "true", "outcomereads": "false",
		"restrict": "none", "statelessrc11": "false", "strictskip": "false", "throughflag": "none", "dumpes": "false",
	} {
		options = append(options, option{name, "VALUE", "", func(text string) error {
			if !strings.EqualFold(text, usual) {
				return errors.New("unsupported: it can only be " + usual)
			}
			return nil
		}})
	}
	// These tune herd7's own search or the layout of its pictures.
	for name := range strings.FieldsSeq(`arrowsize boxscale brackets classes cycles debug dotcom dotheader dotmode dsiy
		dumpallfaults edgeattr edgefontsizedelta edgemerge extrachars finalrfpos fixedsize fontname fontsize graph initpos
		initrfpos labelbox labelinit machsize margin maxphantom mono movelabel noid oneinit optace overlap pad penwidth ptscale
		relabel scale sep shift shortlegend showfinalrf showfr showinitrf showinitwrites showkind showlegend showobserved showpo showraw
		showthread siwidth splines squished symetric texmacros threadposy tikz verbose withbox xscale yscale`) {
		options = append(options, option{name, "VALUE", "", ignore})
	}
	return options
}

// appendWords takes a list with commas.
func appendWords(target *[]string) func(string) error {
	return func(text string) error {
		*target = append(*target, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
		return nil
	}
}

// setFrom takes a key of a map, and sets the target to its value.
func setFrom[T any](target *T, values map[string]T) func(string) error {
	return func(text string) error {
		var word string
		err := setWord(&word, slices.Sorted(maps.Keys(values))...)(text)
		*target = values[word]
		return err
	}
}

// setNot takes true or false, and sets the target to the opposite.
func setNot(target *bool) func(string) error {
	return setFrom(target, map[string]bool{"true": false, "false": true})
}

func (o *modelOptions) setTimeout(text string) error {
	if o.timeout = 0; text == "none" {
		return nil
	}
	return setDuration(&o.timeout)(text)
}

func (o *modelOptions) setSuffix(text string) error {
	if o.suffix = text; strings.ContainsAny(text, `/\`) {
		return errors.New("expected a part of a file name")
	}
	return nil
}

// readConf applies a configuration file, which is looked for as models are.
func (o *modelOptions) readConf(name string) error {
	if o.confDepth++; o.confDepth > 16 {
		return errors.New("configuration files name one another without end")
	}
	defer func() { o.confDepth-- }()
	path := name
	for _, dir := range o.Folders() {
		if _, err := os.Stat(path); err != nil {
			path = filepath.Join(dir, name)
		}
	}
	text, err := textfile.Read(path)
	for line, entry := range textfile.Entries(text) {
		key, value := cutSetting(entry)
		if key == "local-conf" {
			key, value = "conf", filepath.Join(filepath.Dir(path), value)
		}
		i := indexOfOption(o.all, key)
		if i < 0 {
			return textfile.Errorf(path, line, "unknown key %.32q", key)
		}
		if err := o.all[i].set(value); err != nil {
			return textfile.Errorf(path, line, "%s: %w", key, err)
		}
	}
	return err
}

// cutSetting parts a line of the form `key value` or `key = value`.
func cutSetting(line string) (key, value string) {
	end := strings.IndexAny(line+" ", " \t=")
	return line[:end], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[end:]), "="))
}

// viewOf returns what to draw of a program, if anything.
func (o *modelOptions) viewOf(p *litmus.Program) (view model.View, wanted bool) {
	switch view = o.view; {
	case o.show == "wit":
		view.Goal = model.Witness(p)
	case o.show == "neg", o.show == "cond" && p.Test.Quantifier == litmus.NotExists:
		view.Goal = model.Not(p.Cond)
	case o.show == "prop", o.show == "cond":
		view.Goal = p.Cond
	}
	return view, o.output != "" && (o.show != "none" || view.Flag != "")
}
