package batch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/internal/cycle/compile"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/arm64"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/litmus"
)

// A topic is one search of a conformance suite.
type topic struct {
	mode                    cycle.Mode
	threads, size, accesses int
	safe, relax             string
	needs                   isa.Extension
}

const (
	between = "Rfe Fre Coe "
	plain   = between + "Pod** "
)

// topics returns the searches that make the suite of an architecture.
func topics(arch litmus.Arch) []topic {
	var (
		fence     string // the full one
		kept      string // with it, the edges round the one in question; most are kept in order
		orderings string // the other ways to order two accesses
		chains    string // those that are tried on three threads too
		updates   string
	)
	var more []topic
	annotated := func(needs isa.Extension, pairs string) {
		more = append(more, topic{mode: cycle.Critical, threads: 2, size: 4, safe: plain + fence + " " + pairs, needs: needs})
	}
	switch arch {
	case litmus.X86, litmus.X86_64:
		fence, kept, updates = "MFenced**", "Pod**", "Rmw"
		chains = "PodWRANa PodWWANa PodWWNaA PodRWNaA"
		orderings = chains + " PodWWAA [MFencesWR PodRR] [MFencesWR PodRW]"
		more = append(more, topic{threads: 2, size: 7, accesses: 4, safe: plain + "Rfi Fri Coi PosWR PosRR MFencedWR Rmw"})
	case litmus.AArch64:
		fence, kept, updates = "DMB.SYd**", "DpAddrd* DpDatadW DpCtrldW DpCtrlIsbdR", "LxSx LxSxAP LxSxPL"
		chains = "DpAddrdR DpDatadW PodR*AP Pod*WPL PodWRLA"
		orderings = "DMB.ISHd** DMB.LDd** DMB.STd** DSB.SYd** ISBdRR DpAddrd* DpDatadW DpCtrld* DpCtrlIsbdR DpAddrCseld* DpDataCseldW DpCtrlCseldW " +
			"[DpAddrdR PodRW] [DpAddrdW PodWW] [DpAddrdR ISBdRR] [DpDatadW Rfi DpAddrdR] [DpCtrldW Rfi DpAddrdR]"
		annotated("", "PodR*AP Pod*RPA PodW*LP Pod*WPL PodWRLA PodRWAL PodRRAA PodWWLL")
		annotated(arm64.LRCPC, "PodR*QP Pod*WPL PodWRLQ PodWRLA PodRRQQ")
		more = append(more, topic{threads: 2, size: 5, safe: between + fence + " " + kept, needs: arm64.LSE,
			relax: "Amo.Safe Amo.SwpAL Amo.SwpAP Amo.SwpPL Amo.CasAL Amo.LdAddAP Amo.StAddPL"})
	case litmus.RISCV:
		fence, kept, updates = "Fence.rw.rwd**", "DpAddrd* DpDatadW DpCtrldW", "Rmw RmwAqP RmwPRl RmwAqRl"
		chains = "DpAddrdR DpDatadW PodR*AqP Pod*WPRl Fence.r.rdRR Fence.w.wdWW Fence.tsodRW"
		orderings = "Fence.r.rd** Fence.w.wd** Fence.r.rwd** Fence.rw.wd** Fence.w.rdWR Fence.r.wdRW Fence.tsod** DpAddrd* DpDatadW DpCtrld* DpCtrlFenceIdR " +
			"[DpAddrdR PodRW] [DpAddrdW PodWW] [DpDatadW Rfi DpAddrdR] [DpCtrldW Rfi DpAddrdR]"
		annotated("", "PodR*AqP Pod*RPAq PodW*RlP Pod*WPRl PodWRRlAq PodRWAqRl Pod**ARAR")
		annotated("", "Pod**XX PodR*XAqPP Pod*WPXPRl PodWRXPRlXAqP Fence.rw.rwd**XP")
	}
	around := between + fence + " " + kept
	return append([]topic{
		{mode: cycle.Uni, threads: 3, size: 4, accesses: 3, safe: between + "Pos** Rfi Fri Coi [Fre Coe]"},
		{mode: cycle.Critical, threads: 4, size: 8, safe: plain},
		{mode: cycle.Critical, threads: 4, size: 8, safe: between + fence},
		{mode: cycle.Critical, threads: 4, size: 7, safe: around},
		{mode: cycle.Critical, threads: 2, size: 4, safe: plain + fence + " " + orderings},
		{mode: cycle.Critical, threads: 3, size: 6, safe: between + fence, relax: chains},
		{threads: 2, size: 6, safe: around, relax: "Rfi Fri Coi Pos**"},
		{threads: 2, size: 6, safe: between + fence + " " + chains, relax: "Rfi PosWR PosRR"},
		{threads: 2, size: 5, safe: around, relax: updates},
	}, more...)
}

// A Suite is a conformance suite. Its tests hold no loop, and no instruction
// beyond the base architecture and the chosen extensions.
type Suite struct {
	threads    int
	extensions []isa.Extension
}

// NewSuite returns the suite whose tests have up to some number of threads.
func NewSuite(arch litmus.Arch, threads int, extensions []string) (Suite, error) {
	known := map[litmus.Arch][]isa.Extension{litmus.AArch64: {arm64.LSE, arm64.LRCPC}, litmus.RISCV: {riscv.Zalasr}}[arch]
	suite := Suite{threads: threads}
	for _, name := range extensions {
		i := slices.IndexFunc(known, func(e isa.Extension) bool {
			return strings.EqualFold(name, string(e)) || strings.EqualFold("FEAT_"+name, string(e))
		})
		if i < 0 {
			return suite, fmt.Errorf("the %s suite has no tests for the extension %.32q; its extensions are %v", arch, name, known)
		}
		suite.extensions = append(suite.extensions, known[i])
	}
	return suite, nil
}

// Suite adds the tests of a suite, with options and names of its own.
func (s *Set) Suite(ctx context.Context, suite Suite) error {
	s.Naming = Naming{Digits: 3, Disambiguate: true}
	for _, t := range topics(s.Arch) {
		if t.needs != "" && !slices.Contains(suite.extensions, t.needs) {
			continue
		}
		safe, err := s.ParseList(t.safe)
		relax, laterErr := s.ParseList(t.relax)
		if err := cmp.Or(err, laterErr); err != nil {
			return err
		}
		s.Options = compile.Options{Vocabulary: s.Vocabulary, NoRetry: true, OrderByAtomics: !slices.Contains(suite.extensions, riscv.Zalasr)}
		err = s.Search(ctx, cycle.Search{
			Safe: safe, Relax: relax, Mode: t.mode, Cumulative: s.Fences,
			Size: t.size, Threads: min(t.threads, suite.threads), Accesses: cmp.Or(t.accesses, 4),
		})
		if err != nil {
			return err
		}
	}
	return nil
}
