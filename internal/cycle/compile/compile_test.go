package compile

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/corpus"
	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/litmus"
)

func options(t testing.TB, arch litmus.Arch, mixing cycle.Mixing) *Options {
	t.Helper()
	v, err := cycle.NewVocabulary(arch, 4, mixing)
	if err != nil {
		t.Fatal(err)
	}
	return &Options{Vocabulary: v}
}

func (o *Options) parse(edges string) (*litmus.Test, error) {
	s, err := o.ParseSequence(edges)
	if err != nil {
		return nil, err
	}
	c, err := o.Close(s)
	if err != nil {
		return nil, err
	}
	return new(Compiler).Test(c, o)
}

// A referee checks what every generated test promises.
type referee struct{ anything, sc *model.Model }

func newReferee(t testing.TB) referee {
	anything, err := model.Load(model.Options{Name: "sc", Through: true})
	sc, laterErr := model.Load(model.Options{Name: "sc"})
	if err := errors.Join(err, laterErr); err != nil {
		t.Fatal(err)
	}
	return referee{anything, sc}
}

func (r referee) check(t *testing.T, edges string, made *litmus.Test) {
	t.Helper()
	made.Name = "T"
	test, err := litmus.Parse(edges, []byte(made.String()))
	if err != nil || test.Hash() != made.Hash() {
		t.Fatalf("%s is not read back as itself: %v\n%s", edges, err, made)
	}
	program, err := test.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	for m, want := range map[*model.Model]bool{r.anything: true, r.sc: false} {
		result, err := m.Search(t.Context(), program, model.FirstWitness)
		if err != nil {
			t.Fatalf("%v\n%s", err, made)
		}
		if (result.Satisfied > 0) != want {
			t.Fatalf("%s: the condition must hold with no model and not under SC, but there holds=%t\n%s", edges, !want, made)
		}
	}
}

func TestRandomCyclesArePinned(t *testing.T) {
	const common = "Rf Fr Co Rfe Fre Coe Rfe Fre Coe Po Po Pod** Hat Rmw Fence*** [RfLeave PodRR FrBack] [CoLeave RfBack] "
	r, random := newReferee(t), rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		arch               litmus.Arch
		mixing             cycle.Mixing
		edges, annotations string
	}{
		{litmus.X86, cycle.Unmixed, "[PodW* MFence]", "A"},
		{litmus.X86_64, cycle.Unmixed, "SFencedWW ClFlushNextd**", "A NT h0 h2 Ah2 b1"},
		{litmus.AArch64, cycle.Unmixed, "Amo Amo DpAddr DpData DpCtrlIsb DpAddrCsel DpDataCsel [DpAddrd* ISB] [DpCtrlCseldR ISB]", "A L Q X XAL"},
		{litmus.AArch64, cycle.Overlapping, "Amo DpAddr DpData", "h0 h2 b1 A.h2 L.b1 X.h2"},
		{litmus.RISCV, cycle.Unmixed, "DpAddr DpData DpCtrl DpCtrlFenceI", "Aq Rl AR X XAqRl h2 b0"},
	} {
		o := options(t, c.arch, c.mixing)
		pieces, err := o.ParseList(common + c.edges)
		marks, laterErr := o.ParseList(c.annotations)
		if err := errors.Join(err, laterErr); err != nil {
			t.Fatal(err)
		}
		o.OneLocation = true
		for made := 0; made < 250; {
			o.Observers = []Observers{Avoid, Avoid, Accept, Force, Local, Three}[random.IntN(6)]
			o.NoRetry, o.OrderByAtomics, o.ConstantsInInit, o.FencedObservers = random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(8) == 0, random.IntN(2) == 0
			var s cycle.Sequence
			for length, to := 2+random.IntN(4), cycle.Either; len(s) < length; {
				piece := pieces[random.IntN(len(pieces))]
				if to != cycle.Either && piece[0].From != to {
					continue
				}
				if s = append(s, piece...); random.IntN(5) == 0 {
					s = append(s, marks[random.IntN(len(marks))]...)
				}
				to = piece[len(piece)-1].To
			}
			if test, err := o.parse(s.String()); err == nil {
				r.check(t, s.String(), test)
				made++
			}
		}
	}
}

func TestConditionsThatNeedHelp(t *testing.T) {
	r, o := newReferee(t), options(t, litmus.AArch64, cycle.Unmixed)
	for _, edges := range []string{
		"PodWR Amo.LdClr Rfe PodRW Coe",
		"PodWW Rfe PodRR Amo.StClr Coe",
		"PodWW Rfe DpAddrdR ISB Fre",
		"Rmw DMB.SYdWRPA RmwAL RfeLA RmwAL DMB.SYdWRLP RmwPL RfeLP",
	} {
		test, err := o.parse(edges)
		if err != nil {
			t.Fatalf("%s: %v", edges, err)
		}
		r.check(t, edges, test)
	}
	if _, err := o.parse("PodWR Amo.StAdd Rfe Amo.StSet PodWW Coe"); !errors.Is(err, ErrNotPinned) {
		t.Errorf("updates that commute: got %v", err)
	}
}

func TestThreeWrites(t *testing.T) {
	const edges = "PosRW Coe Fence.rw.rwdWW Fence.rw.rwdWW Rfe"
	o := options(t, litmus.RISCV, cycle.Unmixed)
	if _, err := o.parse(edges); err == nil || !strings.Contains(err.Error(), "three writes to one location") {
		t.Errorf("got %v, want an error that explains the writes", err)
	}
	o.Observers = Accept
	test, err := o.parse(edges)
	if err != nil || len(test.Threads) != 3 {
		t.Fatalf("with an observer: %v, %v", test, err)
	}
	newReferee(t).check(t, edges, test)
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		arch        litmus.Arch
		edges, want string
	}{
		{litmus.X86, "Rfe PosRR Fre", "-oneloc"},
		{litmus.X86, "Rfe Fre", "only communication"},
		{litmus.X86, "PodWW Rfe PosRR Fre", "only PodWW changes location"},
		{litmus.X86, "PodWR Hat PodRW Coe", "nothing writes"},
		{litmus.X86, "PodWW Rfe " + strings.Repeat("PodRR ", 6) + "Fre", "more registers"},
		{litmus.X86_64, "PodWW Rfe NT PodRR Fre", "unsupported"},
		{litmus.AArch64, "PodWW A Rfe PodRR Fre", "A does not suit the write"},
		{litmus.AArch64, "PodWR Amo.StAddAP Rfe PodRW Coe", "no atomic instruction"},
	} {
		if _, err := options(t, c.arch, cycle.Unmixed).parse(c.edges); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", c.edges, err, c.want)
		}
	}
}

// These folders were made by the diy of today, and have their hashes from herd7.
func TestHashesOfReferenceSuites(t *testing.T) {
	checked := 0
	for _, file := range slices.Concat(corpus.Litmus(t, "x86_64"), corpus.Litmus(t, "aarch64")) {
		if folder := strings.Split(file.Path, "/")[1]; folder != "generated" && !strings.HasSuffix(folder, "-threads") {
			continue
		}
		reference, err := litmus.Parse(file.Path, file.Text)
		if err != nil {
			t.Fatal(err)
		}
		edges, _ := reference.Lookup("Orig")
		if test, err := options(t, reference.Arch, cycle.Unmixed).parse(edges); err != nil || test.Hash() != file.Line("Hash=") {
			t.Errorf("%s: %v, and got\n%s", file.Path, err, test)
		}
		checked++
	}
	if checked < 200 {
		t.Errorf("only %d hashes were checked", checked)
	}
}
