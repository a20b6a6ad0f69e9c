// Package metal is the platform of bare-metal images. For each batch of tests
// it writes an image, runs a simulator on it, and reads what that prints.
package metal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/bare"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target/platform"
	"github.com/concord-verify/concord/litmus"
)

// A Platform runs images on a simulator.
type Platform struct {
	Options   bare.Options
	simulator simulator
	counters  []string
	indexes   map[string]int // into counters
	// summed counts the bytes of reports that have had the right sums.
	summed int
	// rate is how many ticks of an image's clock a second holds, at least.
	rate float64
}

// A simulator is a program that runs an image.
type simulator interface {
	// command returns the words that run an image. They name its files as placeholders.
	command(*bare.Board) ([]string, error)
	describe(*port.Machine) (where string, caveats []string)
}

func newPlatform(s simulator, options bare.Options) *Platform {
	return &Platform{Options: options, simulator: s, indexes: map[string]int{}}
}

// runOverhead is what a run costs in cycles beside its test, with its share of
// starting and reporting a trial.
const runOverhead = 4000

// Traits implements platform.Platform.
func (p *Platform) Traits() platform.Traits {
	arena, heap := p.Options.Room()
	traits := script.Traits{Cores: p.Options.Cores(), Span: uint32(arena), Slow: p.Options.Lean()}
	if traits.Slow {
		traits.Overhead = runOverhead
	}
	return platform.Traits{Traits: traits, Heap: heap, Gathers: true}
}

// Machine implements platform.Platform.
func (p *Platform) Machine(arch litmus.Arch) (*port.Machine, error) {
	board, err := p.Options.Board(arch)
	if err == nil {
		_, err = p.simulator.command(board)
	}
	if err != nil {
		return nil, err
	}
	return board.Machine, nil
}

// Describe implements platform.Platform.
func (p *Platform) Describe(m *port.Machine) (string, []string) { return p.simulator.describe(m) }

// Counters implements platform.Platform.
func (p *Platform) Counters() []string { return slices.Clip(p.counters) }

// Close has nothing to do, since each simulation has ended when Run returns.
func (*Platform) Close() {}

// Run implements platform.Platform.
func (p *Platform) Run(ctx context.Context, batch platform.Batch) ([]platform.Answer, error) {
	arch := litmus.RISCV
	if batch.Machine == port.AArch64 {
		arch = litmus.AArch64
	}
	board, err := p.Options.Board(arch)
	if err != nil {
		return nil, err
	}
	board.Proved = p.summed
	image, err := board.Build(batch.Runtime, batch.Modules)
	if err != nil {
		return nil, err
	}
	transcript := image.Transcript()
	err = p.simulate(ctx, board, image, transcript, batch.Config)
	p.summed += len(transcript.Output)
	answers, isLast := p.answers(board, transcript)
	_, isFailure := errors.AsType[*platform.Failure](err)
	trap, trapped := errors.AsType[*bare.Trap](transcript.Trouble)
	switch {
	case trapped && !image.InModule(trap.PC):
		err = fmt.Errorf("outside the test, %w; are the flags of the board right?", trap)
	case err == nil && (isLast || transcript.Full && len(answers) > 0):
	case err == nil:
		if err = transcript.Whole(); err == nil && len(answers) != image.Modules {
			err = errors.New("the image ended without a report for each test")
		}
	case isFailure && image.Modules > 1 && (transcript.Frames == 0 || len(answers) == image.Modules):
		batch.Modules = batch.Modules[:image.Modules]
		return p.bisect(ctx, batch, err)
	}
	return answers, err
}

// bisect looks for the test that caused a failure, when the output does not say.
func (p *Platform) bisect(ctx context.Context, batch platform.Batch, failure error) (all []platform.Answer, _ error) {
	for half := range slices.Chunk(batch.Modules, (len(batch.Modules)+1)/2) {
		batch.Modules = half
		answers, err := p.Run(ctx, batch)
		if all = append(all, answers...); err != nil || len(answers) < len(half) {
			return all, cmp.Or(err, failure)
		}
	}
	return all, failure
}

// answers splits a transcript by module, and reports whether a test ended the image.
func (p *Platform) answers(board *bare.Board, t *bare.Transcript) (answers []platform.Answer, isLast bool) {
	output, totals := bytes.NewReader(t.Output), map[string]uint64{}
	if len(t.Marks) > 0 {
		p.cover(t.Marks[0], totals)
	}
	var ticks uint64
	for !isLast {
		report, err := harness.ReadReport(output)
		if err != nil {
			break
		}
		answer, i := platform.Answer{Report: report}, len(answers)
		if isLast = report.IsLast(); p.Options.Lean() {
			at, _ := slices.BinarySearchFunc(t.Stamps, len(t.Output)-output.Len(), func(s bare.Stamp, n int) int { return s.Length - n })
			// A frame is stamped before it is printed, so each report's cost goes to the next, but for the last.
			end := t.Stamps[at].Ticks
			if output.Len() == 0 {
				end = t.Ticks
			}
			answer.Cycles, ticks = end-ticks, end
		}
		if i+1 < len(t.Marks) {
			mark := t.Marks[i+1]
			answer.Cycles, answer.Coverage = mark.Cycles-min(mark.Cycles, t.Marks[i].Cycles), p.cover(mark, totals)
			for _, store := range mark.Stores {
				if store.Offset -= uint32(board.Arena.Base); uint64(store.Offset) < board.Arena.Size {
					answer.Stores = append(answer.Stores, store)
				}
			}
		}
		answers = append(answers, answer)
	}
	return answers, isLast
}

// cover returns by how much each counter has grown at a mark.
func (p *Platform) cover(mark bare.Mark, totals map[string]uint64) (coverage []uint64) {
	for _, count := range mark.Counts {
		index, known := p.indexes[count.Name]
		if !known {
			index = len(p.counters)
			p.indexes[count.Name], p.counters = index, append(p.counters, count.Name)
		}
		coverage = append(coverage, make([]uint64, len(p.counters)-len(coverage))...)
		coverage[index] += count.Total - min(count.Total, totals[count.Name])
		totals[count.Name] = count.Total
	}
	return coverage
}
