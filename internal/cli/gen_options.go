package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/internal/cycle/batch"
	"github.com/concord-verify/concord/internal/cycle/compile"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// genSettings holds what the flags of a gen command say.
type genSettings struct {
	maker       batch.Maker
	search      cycle.Search
	annotations []*cycle.Annotation

	arch                 litmus.Arch
	size                 int
	mixing               cycle.Mixing
	output, show         string
	excluded, extensions []string

	toStdout, cycleOnly, json, verbose, normal, unfold bool

	// Flags take effect in three rounds: those of -conf files, those of the
	// command line, and then those that need to know the architecture.
	options map[string]*option
	configs []string
	given   []flagUse
	current flagUse
	waiting []func() error
}

// A flagUse is a flag with its value, and with its place if that is in a file.
type flagUse struct {
	batch.Setting
	file string
}

func (u flagUse) blame(err error) error {
	if err == nil {
		return nil
	}
	if err = fmt.Errorf("-%.32s %.64s: %w", u.Flag, u.Value, err); u.file != "" {
		return &textfile.Error{File: u.file, Line: u.Line, Err: err}
	}
	return err
}

// An optionGroup is the flags under one heading of the help.
type optionGroup struct {
	heading string
	options []option
}

func usualGenSettings() genSettings {
	return genSettings{
		maker:  batch.Maker{Naming: batch.Naming{Numeric: true, Disambiguate: true, Digits: 3}},
		search: cycle.Search{Size: 6, Threads: 4, Accesses: 4, MinRelax: 1, MaxRelax: 100},
		size:   4,
	}
}

// deferred returns flags that are only noted until settle applies them.
func (s *genSettings) deferred(groups []optionGroup) []cli.Flag {
	s.options = map[string]*option{}
	list := flags("Output", option{"conf", "FILE", "read flags from FILE, one to a line; the command line overrides them", appendText(&s.configs)})
	for _, group := range groups {
		noting := slices.Clone(group.options)
		for i := range noting {
			names := strings.Fields(noting[i].names)
			for _, name := range names {
				s.options[name] = &group.options[i]
			}
			noting[i].set = func(text string) error {
				s.given = append(s.given, flagUse{Setting: batch.Setting{Flag: names[0], Value: text}})
				return nil
			}
		}
		list = append(list, flags(group.heading, noting...)...)
	}
	return list
}

// settle applies all the flags.
func (s *genSettings) settle() (err error) {
	var uses []flagUse
	for _, path := range s.configs {
		settings, err := batch.ReadConfig(path)
		if err != nil {
			return err
		}
		for _, setting := range settings {
			uses = append(uses, flagUse{setting, path})
		}
	}
	for _, s.current = range append(uses, s.given...) {
		switch o := s.options[s.current.Flag]; {
		case o == nil:
			err = errors.New("this command has no such flag")
		case o.arg != "" && s.current.Value == "" && s.current.file != "":
			err = errors.New("the flag needs a value")
		case o.arg == "":
			err = o.set(cmp.Or(s.current.Value, "true"))
		default:
			err = o.set(s.current.Value)
		}
		if err != nil {
			return s.current.blame(err)
		}
	}
	if s.arch == 0 {
		return errors.New("choose an architecture: -arch X86, X86_64, AArch64 or RISCV")
	}
	if s.maker.Vocabulary, err = cycle.NewVocabulary(s.arch, s.size, s.mixing); err != nil {
		return err
	}
	s.search.Cumulative = s.maker.Fences
	for _, apply := range s.waiting {
		if err := apply(); err != nil {
			return err
		}
	}
	return nil
}

// later returns a set function that waits for the vocabulary. With first, it
// goes before the others that do.
func (s *genSettings) later(first bool, set func(string) error) func(string) error {
	return func(text string) error {
		use, place := s.current, len(s.waiting)
		if first {
			place = 0
		}
		s.waiting = slices.Insert(s.waiting, place, func() error { return use.blame(set(text)) })
		return nil
	}
}

// refuseUnless takes only the value with which a flag of another tool does nothing.
func refuseUnless(harmless, why string) func(string) error {
	return func(text string) error {
		if text == harmless {
			return nil
		}
		return refuse(why)(text)
	}
}

func (s *genSettings) outputOptions() optionGroup {
	return optionGroup{"Output", []option{
		{"arch", "ARCH", "X86, X86_64, AArch64 or RISCV", setFrom(&s.arch, map[string]litmus.Arch{
			"X86": litmus.X86, "X86_64": litmus.X86_64,
			"AArch64": litmus.AArch64, "RISCV": litmus.RISCV,
		})},
		{"o", "PATH", "write to this folder, or to a .tar or .tgz archive (default .)", setText(&s.output)},
		{"stdout", "", "print the tests, and write no file", setBool(&s.toStdout)},
		{"cycleonly", "BOOL", "print only the name and the cycle of each test", setBool(&s.cycleOnly)},
		{"json", "", "print a line of JSON for each test", setBool(&s.json)},
		{"v", "", "give the reason for each cycle that makes no test", setBool(&s.verbose)},
	}}
}

func (s *genSettings) suiteOptions() optionGroup {
	return optionGroup{"Suite", []option{
		{"nprocs", "N", "leave out tests with more than N threads (default 4)", setCount(&s.search.Threads, 1, litmus.MaxThreads)},
		{"ext", "NAMES", "also use extensions: LSE and LRCPC on AArch64, Zalasr on RISCV", appendWords(&s.extensions)},
	}}
}

func (s *genSettings) namingOptions() optionGroup {
	m := &s.maker
	named := func(target *string) func(string) error {
		return func(text string) error { return cmp.Or(litmus.CheckName(text), setText(target)(text)) }
	}
	return optionGroup{"Names", []option{
		{"name", "NAME", "the name of the test, or what stands for the family in each name", named(&m.Base)},
		{"sufname", "TEXT", "end each name with TEXT", named(&m.Suffix)},
		{"num", "BOOL", fmt.Sprintf("name tests by number, and not by their edges (default %t)", m.Numeric), setBool(&m.Numeric)},
		{"addnum", "BOOL", fmt.Sprintf("keep a test whose name is taken, and number it (default %t)", m.Disambiguate), setBool(&m.Disambiguate)},
		{"fmt", "N", "the digits of those numbers (default 3)", setCount(&m.Digits, 0, 32)},
		{"lowercase", "BOOL", "write families in lower case", setBool(&m.Lowercase)},
		{"c", "BOOL", "make one test of all the rotations of a cycle (default true)", setNot(&m.Rotations)},
		{"no", "FILE", "leave out the cycles that FILE lists", appendText(&s.excluded)},
	}}
}

func (s *genSettings) testOptions() optionGroup {
	m := &s.maker
	return optionGroup{"Tests", []option{
		{"type", "TYPE", "the type of locations, such as uint64_t (default int)", s.setType},
		{"variant", "NAMES", "any of Mixed, FullMixed, MixedDisjoint, MixedStrictOverlap, AsAmo and ConstsInInit", s.setVariants},
		{"obs", "WORD", "how the order of writes is seen: avoid (default), accept, force, local, three, four or oo", setFrom(&m.Observers, map[string]compile.Observers{
			"avoid": compile.Avoid, "false": compile.Avoid, "accept": compile.Accept, "true": compile.Accept, "force": compile.Force,
			"local": compile.Local, "three": compile.Three, "four": compile.Four, "oo": compile.Infinite, "infinity": compile.Infinite,
		})},
		{"obstype", "WORD", "observers are straight (default) or fenced", setFrom(&m.FencedObservers, map[string]bool{"straight": false, "fenced": true})},
		{"cond", "WORD", "ask for the cycle (default), or just observe the final state", setFrom(&m.Observe, map[string]bool{"cycle": false, "observe": true})},
		{"nooptcond", "", "put every value in the condition", setBool(&m.AllValues)},
		{"optcond", "", "", setNot(&m.AllValues)},
		{"neg", "BOOL", "write ~exists", setBool(&m.Negate)},
		{"oneloc", "", "allow cycles on one location", setBool(&m.OneLocation)},
		{"realdep", "BOOL", "make dependencies with AND, and not with XOR", setBool(&m.RealDependencies)},
		{"unrollatomic ua", "0", "do not retry an exclusive store that fails", setFrom(&m.NoRetry, map[string]bool{"0": true})},
		{"hexa", "", "write values in hexadecimal", setBool(&m.Hex)},
		{"metadata", "BOOL", "write the description and the Key=value lines (default true)", setNot(&m.Bare)},
		{"info", "KEY=VALUE", "add a line of metadata", m.AddInfo},
		{"show", "WORD", "list the edges, annotations or fences, and make no test", setWord(&s.show, "edges", "annotations", "fences")},
		{"list", "", "", func(string) error { return setText(&s.show)("edges") }},

		{"moreedges", "BOOL", "", setBool(new(bool))}, // every part of a location always has its annotation
		{"nooptcoherence coherence_decreasing", "", "", ignore},
		{"optcoherence", "", "", refuse("observers always read every write")},
		{"unicond", "", "", refuse("use -cond observe, and judge the states with a model")},
		{"poll", "BOOL", "", refuseUnless("false", "tests do not poll")},
		{"check", "BOOL", "", refuseUnless("false", "tests do not check their own loads")},
		{"overload", "N", "", refuseUnless("0", "tests hold no needless loads")},
		{"scopes", "TREE", "", refuseUnless("none", "these architectures have no scopes")},
		{"bell", "FILE", "", refuse("it is for LISA")},
		{"oh", "FILE", "", refuse("hints are in each test's Prefetch line")},
	}}
}

func (s *genSettings) setType(name string) error {
	if s.maker.Type = strings.ToLower(name); s.maker.Type == "int" {
		s.maker.Type = ""
	}
	return setFrom(&s.size, map[string]int{
		"int": 4, "int32_t": 4, "uint32_t": 4, "uint8_t": 1, "int8_t": 1,
		"uint16_t": 2, "int16_t": 2, "uint64_t": 8, "int64_t": 8,
	})(name)
}

func (s *genSettings) setVariants(text string) error {
	var names []string
	_ = appendWords(&names)(text) // it cannot fail
	for _, name := range names {
		switch strings.ToLower(name) {
		case "asamo":
			s.maker.OrderByAtomics = true
		case "constsininit":
			s.maker.ConstantsInInit = true
		case "mixed", "fullmixed":
			s.mixing = max(s.mixing, cycle.Overlapping)
		case "mixedstrictoverlap", "strictoverlap":
			s.mixing = max(s.mixing, cycle.Differing)
		case "mixeddisjoint", "disjoint":
			s.mixing = cycle.Disjoint
		default:
			return fmt.Errorf("unsupported: the variant %.32s", name)
		}
	}
	return nil
}

func (s *genSettings) varatomOption() option {
	return option{"varatom", "NAMES", "try each of these annotations on every plain access", s.later(true, func(text string) error {
		if text == "all" {
			return refuse("list the annotations")(text)
		}
		annotations, err := s.maker.ParseAnnotations(text)
		s.annotations = append(annotations, s.annotations...)
		return err
	})}
}

func (s *genSettings) searchOptions() optionGroup {
	search := &s.search
	edges := func(target *[]cycle.Sequence) func(string) error {
		return s.later(false, func(text string) error {
			list, err := s.maker.ParseVaried(text, s.annotations)
			if *target = append(*target, list...); len(*target) > cycle.MaxChoices {
				return cycle.ErrChoices
			}
			return err
		})
	}
	count := func(target *int) func(string) error { return setCount(target, 1, cycle.MaxEdges) }
	mixing := func(target *int) func(string) error {
		return func(text string) error { return cmp.Or(setBool(&search.Mix)("true"), count(target)(text)) }
	}
	return optionGroup{"Cycles", []option{
		{"safe relaxlist", "EDGES", "edges that cycles may use freely", edges(&search.Safe)},
		{"relax", "EDGES", "edges of which each cycle has one", edges(&search.Relax)},
		{"reject rejectlist", "EDGES", "edges that no cycle has", edges(&search.Reject)},
		{"prefix", "EDGES", "edges with which cycles begin", s.later(false, func(text string) error {
			list, err := s.maker.ParseList(text)
			search.Prefixes = append(list, search.Prefixes...)
			return err
		})},
		s.varatomOption(),
		{"size", "N", "at most N edges in a cycle, counting those in brackets as one (default 6)", count(&search.Size)},
		{"exact", "", "exactly that many edges", setBool(&search.Exact)},
		{"nprocs", "N", "at most N threads (default 4)", count(&search.Threads)},
		{"eprocs", "", "exactly that many threads", setBool(&s.maker.ExactThreads)},
		{"ins", "N", "at most N accesses in a thread (default 4)", count(&search.Accesses)},
		{"mode", "WORD", "which edges may meet: default, sc, critical, free, uni, total, mixed or ppo", setFrom(&search.Mode, map[string]cycle.Mode{
			"default": cycle.Default, "def": cycle.Default, "sc": cycle.SC, "critical": cycle.Critical, "free": cycle.Free,
			"uni": cycle.Uni, "total": cycle.Total, "mixed": cycle.MixedSize, "mixedcheck": cycle.MixedSize, "ppo": cycle.PPO,
		})},
		{"mix", "BOOL", "let a cycle have several different relaxed edges", setBool(&search.Mix)},
		{"minrelax", "N", "at least N of them; implies -mix true", mixing(&search.MinRelax)},
		{"maxrelax", "N", "at most N of them; implies -mix true", mixing(&search.MaxRelax)},
		{"cumul", "FENCES", "the fences that may stand next to Rf: true (default), false or a list", s.later(false, func(text string) (err error) {
			switch text {
			case "true":
				search.Cumulative = s.maker.Fences
			case "false":
				search.Cumulative = nil
			default:
				search.Cumulative, err = s.maker.ParseFences(text)
			}
			return err
		})},
		{"unfold-only", "", "print the lists without their wildcards, and make no test", setBool(&s.unfold)},
	}}
}
