package cycle

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/corpus"
	"github.com/concord-verify/concord/litmus"
)

func vocabulary(t testing.TB, arch litmus.Arch) *Vocabulary {
	t.Helper()
	v, err := NewVocabulary(arch, 4, Unmixed)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func list(t testing.TB, v *Vocabulary, text string) []Sequence {
	t.Helper()
	sequences, err := v.ParseList(text)
	if err != nil {
		t.Fatal(err)
	}
	return sequences
}

// nameOf returns the name of the cycle that some edges make.
func nameOf(v *Vocabulary, text string) (string, error) {
	s, err := v.ParseSequence(text)
	if err != nil {
		return "", err
	}
	c, err := v.Close(s)
	if err == nil {
		c, err = c.Normal()
	}
	if err != nil {
		return "", err
	}
	family, err := c.Family()
	return c.Name(family), err
}

func TestLists(t *testing.T) {
	for _, c := range []struct {
		arch       litmus.Arch
		text, want string
	}{
		{litmus.X86, "Rfe,Wse  Fr", "Rfe Coe Fri Fre"},
		{litmus.X86, "\tPod*W,\r\n", "PodWW PodRW"},
		{litmus.X86, "FencesWR Rmw PodWRANa", "MFencesWR Exch PodWRANa"},
		{litmus.X86, "ACMFencedR*", "[Rfe,MFencedRW] [Rfe,MFencedRR]"},
		{litmus.X86_64, "PodWWAw0h2", "PodWWAw0h2"},
		{litmus.AArch64, "[Rfi DpAddrdR|DpCtrldR ISB?]", "[Rfi,DpAddrdR] [Rfi,DpAddrdR,ISB] [Rfi,DpCtrldR] [Rfi,DpCtrldR,ISB]"},
		{litmus.AArch64, "DpDatad* DpdR DpdW CtrldR", "DpDatadW DpAddrdR DpDatadW DpCtrlIsbdR"},
		{litmus.AArch64, "RmwAL PodWWXALXL L PodRRPP", "LxSxAL PodWWXALXL L PodRR"},
		{litmus.RISCV, "Fence.r.rwdRW Fence.r.rw PodWRXARARAq", "Fence.r.rwdRW Fence.r.rw PodWRXARARAq"},
	} {
		if got := FormatList(list(t, vocabulary(t, c.arch), c.text)); got != c.want {
			t.Errorf("%s %q = %s, want %s", c.arch, c.text, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	v := vocabulary(t, litmus.AArch64)
	for text, want := range map[string]string{
		"PodWW Rfe MFencedRR Fre":          `"MFencedRR" is not an edge`,
		"PodWWPPa Rfe":                     "pairs of registers",
		"PodWW Store Rfe":                  "Store is not supported",
		"[PodWW Rfe":                       "not closed",
		"PodWW] Rfe":                       "closes no",
		"PodWW|":                           "edge is missing",
		"Pod** Rfe":                        "stand for 4 cycles",
		"L":                                "no edge between",
		"PodWR Rfe PodRR Fre":              "PodWR cannot be followed by Rfe",
		"PodWWPL RfeXP PodRR Fre":          "disagree on the annotation",
		"PodWW Rfe ISB PodRR Fre":          "ISB follows Rfe",
		"PosRW Rfe":                        "only once",
		"PodWR PodRW":                      "no communication",
		"RfLeave PodRW Coe PodWW Coe":      "needs a Back",
		strings.Repeat("[", 100):           "nest deeper",
		strings.Repeat("Po ", 20):          "more than the limit",
		strings.Repeat("Coe ", MaxEdges+1): "too long",
	} {
		if _, err := nameOf(v, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want an error with %q", text, err, want)
		}
	}
}

// The reference suites were named by several releases of diy.
func TestNamesOfReferenceSuites(t *testing.T) {
	named := regexp.MustCompile(`^\w+/(generated|two-threads|four-threads|BASIC_2_THREAD|FENCE.TSO|RelAcq_2_THREAD|SAFE|RELAX|hard)/|^x86\w*/catalogue`)
	// Older ones wrote ws for co, and gave no direction between two edges.
	modernise := strings.NewReplacer("ws]", "co]", "[ws", "[co", "wsi", "coi", "-wse", "-coe")
	directions := strings.NewReplacer("R", "", "W", "")
	checked := 0
	for _, suite := range corpus.Suites {
		for _, file := range corpus.Litmus(t, suite) {
			test, err := litmus.Parse(file.Path, file.Text)
			if err != nil || !named.MatchString(file.Path) {
				continue
			}
			edges, ok := test.Lookup("Orig")
			if !ok {
				continue
			}
			got, err := nameOf(vocabulary(t, test.Arch), edges)
			family, tags, _ := strings.Cut(got, "+p")
			if want := modernise.Replace(test.Name); err != nil || got != want && family+"+p"+directions.Replace(tags) != want && directions.Replace(got) != directions.Replace(want) {
				t.Errorf("%s: %s is named %s, %v", file.Path, edges, got, err)
			}
			checked++
		}
	}
	if checked < 1500 {
		t.Errorf("only %d names were checked", checked)
	}
}

// normalForms returns the different cycles of a search, in the order in which it finds them.
func normalForms(t *testing.T, v *Vocabulary, s Search) []string {
	var forms []string
	seen := map[string]bool{}
	for found := range s.Candidates(t.Context()) {
		c, err := v.Close(found.Edges)
		if err == nil {
			c, err = c.Normal()
		}
		if err == nil && !seen[c.String()] {
			seen[c.String()], forms = true, append(forms, c.String())
		}
	}
	return forms
}

func TestSkippingRotationsLosesNothing(t *testing.T) {
	v := vocabulary(t, litmus.AArch64)
	for mode := Default; mode <= PPO; mode++ {
		for _, relax := range []string{"", "DpAddrdR,[Rfi,PodRR]"} {
			s := Search{
				Safe: list(t, v, "Rfe Fre Coe Pod** DMB.SYdWW PosRR Rmw L"), Relax: list(t, v, relax), Mix: mode%2 == 0, MinRelax: 1, MaxRelax: 2,
				Mode: mode, Cumulative: v.Fences, Size: 5, Threads: 3, Accesses: 3,
			}
			some := normalForms(t, v, s)
			s.Rotations = true
			if all := normalForms(t, v, s); len(all) == 0 || !slices.Equal(some, all) {
				t.Errorf("mode %d, relax %q: %d cycles, and %d with all rotations", mode, relax, len(some), len(all))
			}
		}
	}
}

func TestCriticalCyclesOfTwoThreads(t *testing.T) {
	v := vocabulary(t, litmus.X86)
	names := map[string]bool{}
	for _, edges := range normalForms(t, v, Search{Safe: list(t, v, "Pod** Rfe Fre Coe"), Mode: Critical, Size: 4, Exact: true, Threads: 2, Accesses: 2}) {
		name, err := nameOf(v, edges)
		if err != nil {
			t.Fatal(err)
		}
		names[name] = true
	}
	if got, want := slices.Sorted(maps.Keys(names)), []string{"2+2W", "LB", "MP", "R", "S", "SB"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// What parses must print as itself, and must close and take a name or be refused.
func FuzzEdges(f *testing.F) {
	for _, seed := range []string{"PodWW L Rfe A PodRR Fre", "[RfLeave DpAddrdR FrBack]|Pod** ISB? Coe", "RmwAL DMB.SYdWRLP Fre Hat", "FrBack ISB Rfi PosRR RfLeave"} {
		f.Add(seed)
	}
	v := vocabulary(f, litmus.AArch64)
	f.Fuzz(func(t *testing.T, text string) {
		sequences, err := v.ParseList("[" + text + "]")
		if err != nil {
			return
		}
		for _, s := range sequences[:min(len(sequences), 8)] {
			if again, err := v.ParseSequence(s.String()); err != nil || !slices.Equal(again, s) {
				t.Fatalf("%s is read back as %s, %v", s, again, err)
			}
			if name, err := nameOf(v, s.String()); err == nil && litmus.CheckName(name) != nil {
				t.Fatalf("%s is named %q", s, name)
			}
		}
	})
}
