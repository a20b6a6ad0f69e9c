package search

import (
	"slices"
	"strconv"

	"github.com/concord-verify/concord/litmus"
)

// A Setting gives every parameter of a test a value. Each is called a gene.
// After those that all tests have come the resetting thread of each variable
// and then, for each thread, its own genes.
type Setting []uint16

// The genes that all tests have.
const (
	BatchGene = iota
	StrideGene
	OrderGene
	BarrierGene
	PlaceGene
	FirstResetGene
)

// The genes of a thread, from its first. Each variable has a preload.
const (
	SkewGene = iota
	DragGene
	FirstPreloadGene
)

// MaxVariables is how many variables have genes. Thread 0 resets the rest,
// and nothing preloads them.
const MaxVariables = 32

// A Space holds the settings of one test.
type Space struct {
	// Choices lists the values to draw each gene from. Repeats add weight.
	Choices [][]uint16
	// Free lists the genes to draw from when changing a setting, likewise.
	Free []uint16
	// Seeds are the settings to try first.
	Seeds []Setting
	// Variables is the number of variables that have genes.
	Variables int

	program *litmus.Program
	hints   *Hints
}

// Genes returns the number of genes that a test has.
func Genes(program *litmus.Program) int {
	s := Space{Variables: min(len(program.Memory), MaxVariables)}
	return s.ThreadGenes(len(program.Threads))
}

// ThreadGenes returns the first gene of a thread.
func (s *Space) ThreadGenes(thread int) int {
	return FirstResetGene + s.Variables + thread*(FirstPreloadGene+s.Variables)
}

// NewSpace returns the settings of a test that hints allow. The first of
// places is the default.
func NewSpace(program *litmus.Program, places []Place, hints *Hints) *Space {
	s := &Space{Variables: min(len(program.Memory), MaxVariables), program: program, hints: hints}
	s.addChoices(places)
	s.applyHints(places)
	for gene, choices := range s.Choices {
		switch {
		case len(choices) == 1:
		case gene < FirstResetGene: // these matter most, and large tests would drown them
			s.Free = append(s.Free, slices.Repeat([]uint16{uint16(gene)}, max(1, len(s.Choices)/12))...)
		default:
			s.Free = append(s.Free, uint16(gene))
		}
	}
	s.addSeeds()
	return s
}

func genes[T ~uint16](values ...T) []uint16 {
	list := make([]uint16, len(values))
	for i, v := range values {
		list[i] = uint16(v)
	}
	return list
}

// addChoices lists the values of each gene, with its default first.
func (s *Space) addChoices(places []Place) {
	s.Choices = [][]uint16{
		BatchGene:   {64, 1, 2, 4, 8, 12, 16, 24, 32, 48, 96, 128, 256, 512, MaxBatch},
		StrideGene:  {1, 1, 1, 2, 4, 8, 16, 32},
		OrderGene:   genes(Direct, Direct, Indirect),
		BarrierGene: genes(User, User, UserFence, UserFence, NoBarrier),
		PlaceGene:   genes(append(places, places[0])...),
	}
	threads := make([]uint16, len(s.program.Threads))
	for i := range threads {
		threads[i] = uint16(i)
	}
	for range s.Variables {
		s.Choices = append(s.Choices, threads)
	}
	skews := []uint16{0, 0, 0, 0, 16, 32, 64, 96, 128, 192, 256, 384, 512, 1024}
	drags := []uint16{0, 0, 0, 0, 1, 1, 2, 2, 3, 4, 6, 8, 12}
	preloads := genes(Ignore, Ignore, Ignore, Touch, Touch, Write, Write, Flush)
	for range threads {
		s.Choices = append(s.Choices, skews, drags)
		for range s.Variables {
			s.Choices = append(s.Choices, preloads)
		}
	}
}

func (s *Space) applyHints(places []Place) {
	h := s.hints
	fix := func(gene int, value uint16) { s.Choices[gene] = []uint16{value} }
	for gene, value := range h.fixed {
		if gene == PlaceGene && !slices.Contains(places, Place(value)) {
			value = uint16(places[0])
		}
		fix(gene, value)
	}
	preloads := h.preload
	if h.preloadWord != "" && h.preloadWord != "no" {
		preloads = s.prefetchLine()
	}
	for v, variable := range s.program.Memory[:s.Variables] {
		if thread, ok := h.reset[variable.Name]; ok {
			fix(FirstResetGene+v, thread%uint16(len(s.program.Threads)))
		}
	}
	for thread := range s.program.Threads {
		first := s.ThreadGenes(thread)
		if h.skew != nil {
			fix(first+SkewGene, h.skew[thread%len(h.skew)])
		}
		if h.drag != nil {
			fix(first+DragGene, h.drag[thread%len(h.drag)])
		}
		for v, variable := range s.program.Memory[:s.Variables] {
			if h.preloadWord == "random" {
				fix(first+FirstPreloadGene+v, uint16(Random))
			} else if h.preloadWord != "" || h.preload != nil {
				fix(first+FirstPreloadGene+v, uint16(preloads[access{thread, variable.Name}]))
			}
		}
	}
}

// prefetchLine returns the preloads that the test itself suggests.
func (s *Space) prefetchLine() map[access]Preload {
	line, _ := s.program.Test.Lookup("Prefetch")
	preloads, _ := parsePreloads(line) // it is only a hint
	return preloads
}

// A Phrase is a piece of the flags that repeat a setting: some text, and
// then the value of a gene, unless that is negative.
type Phrase struct {
	Text  string
	Gene  int
	Names []string // the word for each value; nil prints the number
}

// Flags returns the flags that fix every gene.
func (s *Space) Flags() []Phrase {
	phrases := []Phrase{
		{"-batch ", BatchGene, nil}, {" -st ", StrideGene, nil}, {" -mem ", OrderGene, orderNames},
		{" -barrier ", BarrierGene, barrierNames}, {" -place ", PlaceGene, placeNames},
	}
	var separator string
	item := func(text string, gene int, names []string) {
		phrases, separator = append(phrases, Phrase{separator + text, gene, names}), ","
	}
	variables := s.program.Memory[:s.Variables]
	separator = " -reset "
	for v, variable := range variables {
		item(variable.Name+"=", FirstResetGene+v, nil)
	}
	if separator = " -preload "; s.hints.preloadWord != "" {
		item(s.hints.preloadWord, -1, nil)
		variables = nil
	}
	for thread := range s.program.Threads {
		for v, variable := range variables {
			item(strconv.Itoa(thread)+":"+variable.Name+"=", s.ThreadGenes(thread)+FirstPreloadGene+v, preloadNames)
		}
	}
	for gene, flag := range []string{SkewGene: " -skew ", DragGene: " -drag "} {
		separator = flag
		for thread := range s.program.Threads {
			item("", s.ThreadGenes(thread)+gene, nil)
		}
	}
	return phrases
}
