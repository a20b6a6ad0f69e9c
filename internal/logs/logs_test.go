package logs

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/corpus"
	"github.com/concord-verify/concord/internal/model"
)

const sb = `X86 SB
{}
 P0          | P1          ;
 MOV [x],$1  | MOV [y],$1  ;
 MOV EAX,[y] | MOV EAX,[x] ;
exists (0:EAX=0 /\ 1:EAX=0)
`

const ran = `%%%%%%%%%%%%%%%%%%%%%%%%%
% Results for SB.litmus %
%%%%%%%%%%%%%%%%%%%%%%%%%
X86 SB
Hash=of-no-result
Generated assembler

Test SB Allowed
Histogram (3 states)
4     *>0:EAX=0; 1:EAX=0;
1234567:>0:EAX=1; 1:EAX=0;
9     :>0:EAX=0; 1:EAX=1;
Ok

Witnesses
Positive: 4, Negative: 1234576
Condition exists (0:EAX=0 /\ 1:EAX=0) is validated
Hash=0123456789abcdef0123456789abcdef
Topology 3:> [[0],[1]]
Observation SB Sometimes 4 1234576
Time SB 0.25
Target SB native

Machine:somewhere
`

const merged = `Test SB Allow
Histogram (3 states)
4       :> 0:EAX=0; 1:EAX=0;
9       :> 0:EAX=0; 1:EAX=1;
1234567 :> 0:EAX=1; 1:EAX=0;
Ok
Witnesses
Positive: 4 Negative: 1234576
Condition exists (0:EAX=0 /\ 1:EAX=0) is validated
Hash=0123456789abcdef0123456789abcdef
Topology 3     :> [[0],[1]]
Time SB 0.25

`

func write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, text string) *Log {
	t.Helper()
	return new(Options).Load(t.Context(), write(t, "log", text))
}

func (l *Log) text() string {
	var out []byte
	for _, r := range l.Results() {
		out = r.Append(out, Style{})
	}
	return string(out)
}

// histogram returns the log of a test T that showed each state once.
func histogram(states ...string) string {
	return fmt.Sprintf("Test T Allowed\nHistogram (%d states)\n1:>%s\nNo\nTime T 1.0\n", len(states), strings.Join(states, "\n1:>"))
}

// listing returns the log of a model that allows some states of T.
func listing(answer string, states ...string) string {
	return fmt.Sprintf("Test T Allowed\nStates %d\n%s\n%s\nTime T 1.0\n\n", len(states), strings.Join(states, "\n"), answer)
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	w.Write([]byte(text))
	w.Close()
	return b.String()
}

func TestSpellingsOfOneLog(t *testing.T) {
	for name, text := range map[string]string{
		"as run":      ran,
		"as merged":   merged,
		"CRLF":        "\ufeff" + strings.ReplaceAll(merged, "\n", "\r\n"),
		"blank rows":  strings.ReplaceAll(ran, "\n", " \n\n"),
		"tabs":        strings.ReplaceAll(ran, " ", "\t"),
		"no last end": strings.TrimSpace(merged),
		"hexadecimal": strings.NewReplacer("=0;", "=0x0;", "=1;", "=0x1;").Replace(ran),
		"reordered":   strings.ReplaceAll(ran, "0:EAX=1; 1:EAX=0;", "1:EAX = 0;0:EAX=01; # seen"),
		"gzip":        gzipped(ran),
	} {
		if log := load(t, text); log.Errors != nil || log.text() != merged {
			t.Errorf("%s: %v\n%s", name, log.Errors, log.text())
		}
	}
}

func TestOldAndOddResults(t *testing.T) {
	for text, want := range map[string]string{
		"Test T\nHistogram\n5:> x=y; t={1, 0x2}; u[0]=-1;\nFailed\n\n": "Test T\nHistogram (1 states)\n5       :> t={1,2}; u[0]=-1; [x]=y;\nNo\n\n",
		"Test T Required\nStates 1\n\nLoop Ok\nHash=1\n\n":             "Test T Require\nStates 1\n\nLoop Ok\nWitnesses\nPositive: 0 Negative: 0\nHash=1\n\n",
		histogram("0:X0=0xffffffff;", "0:X0=0x100000000;"):             ":> 0:X0=-1;\n1       :> 0:X0=4294967296;\n",
		histogram("x=10;", "x=1;", "x=1;"):                             "(2 states)\n2       :> [x]=1;\n1       :> [x]=10;\n",
	} {
		if log := load(t, text); log.Errors != nil || !strings.Contains(log.text(), want) {
			t.Errorf("%q: %v\n%s", text, log.Errors, log.text())
		}
	}
}

func TestCutLogIsNeverFine(t *testing.T) {
	first := histogram("x=1;")
	modelled := "Test SB Allowed\nStates 1\n0:EAX=0;\nOk\nWitnesses\nPositive: 1 Negative: 0\nCondition exists (0:EAX=0)\nTime SB 0.00\nHash=0123456789abcdef0123456789abcdef"
	for _, whole := range []string{merged[:strings.Index(merged, "0.25")+1], modelled, ran[strings.Index(ran, "Test") : strings.Index(ran, "0.25")+1]} {
		for end := 1; end < len(whole); end++ {
			if log := load(t, first+whole[:end]); log.Errors == nil || log.byName["T"] == nil {
				t.Fatalf("cut after %q: errors %v, results %v", whole[:end], log.Errors, log.byName)
			}
		}
	}
	zipped := gzipped(ran)
	for _, text := range []string{"", "hello\n", zipped[:len(zipped)-3], ran + ran[:100]} {
		if load(t, text).Errors == nil {
			t.Errorf("%.40q has no error", text)
		}
	}
}

func TestGarbledResultIsNamedAndTheRestIsRead(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"(3 states)", "(4 states)", ":6: SB: 4 states are announced"},
		{"9       :>", "8       :>", ":8: SB: the histogram has 1234579 runs"},
		{"9       :>", "", ":4: SB: expected a state"},
		{"9       :>", "99999999999999999999:>", ":4: SB: expected a state"},
		{"1:EAX=1;", "1:EAX=1", ":4: SB: expected a state"},
		{"1:EAX=1;", "1:EAX=1\x00;", ":4: SB: expected a state"},
		{"1:EAX=1;", "1:EAX=" + strings.Repeat("{", 1e6) + strings.Repeat("}", 1e6) + ";", ":4: SB: expected a state"},
		{"1:EAX=1;", "1:EBX=1;", ":4: SB: the state has other locations"},
		{"1:EAX=0;", "0:EAX=0;", ":3: SB: the state has one location twice"},
		{"1:EAX=1;", "Fault(P0:L0,x);", ":4: SB: unsupported feature: faults"},
		{"Test SB", "Tost SB", ":2: this line belongs to a result whose Test line"},
		{"Histogram", "Histogrum", ":7: SB: the result has no line"},
		{"Positive: 4", "Positive: four", ":8: SB: expected `Positive"},
		{merged[strings.Index(merged, "Ok"):], "", ":6: SB: expected a state"},
	} {
		log := load(t, strings.Replace(merged, c.old, c.new, 1)+histogram("x=1;"))
		if len(log.Errors) != 1 || !strings.Contains(log.Errors[0].Error(), c.want) || len(log.byName) != 1 || log.byName["T"] == nil {
			t.Errorf("%q for %q: got %v and %d results, want %q", c.new, c.old, log.Errors, len(log.byName), c.want)
		}
	}
}

func TestMerge(t *testing.T) {
	never := strings.NewReplacer("4     *>0:EAX=0; 1:EAX=0;", "4:>0:EAX=1; 1:EAX=1;", "Ok", "No", "Positive: 4, Negative: 1234576", "Positive: 0, Negative: 1234580").Replace(ran)
	sum := new(Options).Merge(t.Context(), []string{write(t, "a", never+never), write(t, "b", merged)})
	for _, want := range []string{"(4 states)\n4       :>", "27      :> 0:EAX=0; 1:EAX=1;", "Ok\n", "Positive: 4 Negative: 3703736", "Topology 9 ", "Time SB 0.75"} {
		if sum.Errors != nil || !strings.Contains(sum.text(), want) {
			t.Errorf("no %q in %v\n%s", want, sum.Errors, sum.text())
		}
	}

	sum = new(Options).Merge(t.Context(), []string{write(t, "a", ran), write(t, "b", strings.Replace(ran, "Hash=0", "Hash=f", 1)), "absent"})
	if len(sum.Errors) != 2 || len(sum.Results()) != 2 || sum.Results()[1].Runs() != 1234580 {
		t.Errorf("different tests of one name: %v\n%s", sum.Errors, sum.text())
	}
}

func TestUnionIsSortedAndAddsUp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var sum, all []State
	for range 200 {
		var some []State
		for range rng.IntN(6) {
			some = append(some, State{values: fmt.Sprint(rng.IntN(300)), Count: 1})
		}
		all = sortStates(append(all, some...))
		if sum = union(sum, sortStates(some)); !slices.Equal(sum, all) {
			t.Fatalf("got %v, want %v", sum, all)
		}
	}
}

func TestVerdicts(t *testing.T) {
	const a, b = "x=1;", "[x]=2;"
	hashed := func(log, hash string) string { return strings.Replace(log, "Time", "Hash="+hash+"\nTime", 1) }
	for name, c := range map[string]struct {
		first, second string
		want          Verdict
	}{
		"a state is unseen":              {listing("Ok", a, b), histogram(a), Agree},
		"a state is forbidden":           {listing("Ok", a), histogram(a, b), Violation},
		"the model comes second":         {histogram(a, b), listing("Ok", a), Violation},
		"and allows more":                {histogram(a), listing("Ok", a, b), Agree},
		"the model is cut short":         {listing("Loop Ok", a), histogram(a, b), Unjudged},
		"but lists all that was seen":    {listing("Loop Ok", a), histogram(a), Agree},
		"the model calls it undefined":   {listing("Undef", a), histogram(b), Unjudged},
		"a second model allows less":     {listing("Ok", a, b), listing("Ok", a), Differ},
		"a second device shows more":     {histogram(a), histogram(a, b), Differ},
		"a second device shows less":     {histogram(a, b), histogram(a), Agree},
		"the hashes differ":              {hashed(listing("Ok", a), "1"), hashed(histogram(b), "2"), Unjudged},
		"the locations differ":           {listing("Ok", a), histogram("y=1;"), Unjudged},
		"nothing was run":                {listing("Ok", a), "Test T\nHistogram (0 states)\nNo\n\n", Unjudged},
		"hexadecimal hides a sign":       {listing("Ok", "x=-1;", "x=4294967294;"), histogram("x=0xffffffff;", "x=0xfffffffe;"), Agree},
		"decimal does not hide any sign": {listing("Ok", "x=-1;"), histogram("x=4294967295;"), Violation},
	} {
		first, second := load(t, c.first), load(t, c.second)
		if got := (Rules{}).Logs(first, second); len(got) != 1 || got[0].Verdict != c.want {
			t.Errorf("%s: got %+v, want %s; %v", name, got, c.want, errors.Join(append(first.Errors, second.Errors...)...))
		}
	}
	got := Rules{}.Logs(load(t, listing("Ok", a)), load(t, ran))
	if len(got) != 2 || got[0].Verdict != Unjudged || got[1].Verdict != NotRun {
		t.Errorf("tests that one side lacks: got %+v", got)
	}
}

func newJudge(t *testing.T, name string) *Judge {
	t.Helper()
	m, err := model.Load(model.Options{Name: name, Unroll: model.DefaultUnroll})
	if err != nil {
		t.Fatal(err)
	}
	return &Judge{Model: m}
}

func TestAgainstAModel(t *testing.T) {
	const spin = "X86 T\n{}\nP0 | P1;\nL: INC EBX | MOV [x],$1;\nMOV EAX,[x] |;\nCMP EAX,$0 |;\nJE L |;\nexists (0:EBX=1)"
	const wide = "RISCV T\n{ uint64_t 0:a0; int 0:x9; }\nP0;\nli a0,0xffffffff;\nli x9,-1;\nexists (0:a0=0 /\\ 0:x9=0)"
	for _, c := range []struct {
		test, model string
		states      []string
		want        Verdict
	}{
		{sb, "", []string{"0:EAX=0; 1:EAX=0;"}, Agree},
		{sb, "sc", []string{"0:EAX=0; 1:EAX=0;"}, Violation},
		{sb, "", []string{"0:EAX=0; 1:EAX=4294967296;"}, Violation},
		{sb, "", []string{"0:EAX=0;"}, Unjudged},
		{"X86 T\nbroken", "", []string{"0:EAX=0;"}, Unjudged},
		{spin, "", []string{"0:EBX=1;", "0:EBX=2;"}, Agree},
		{spin, "", []string{"0:EBX=1000;"}, Unjudged},
		{wide, "", []string{"0:a0=0xffffffff; 0:s1=0xffffffff;"}, Agree},
		{wide, "", []string{"0:a0=-1; 0:s1=-1;"}, Violation},
	} {
		got := newJudge(t, c.model).Log(t.Context(), load(t, histogram(c.states...)), Files{"T": {write(t, "T.litmus", c.test)}})
		if got[0].Verdict != c.want {
			t.Errorf("%q under %q: got %+v, want %s", c.states, c.model, got[0], c.want)
		}
	}
}

func TestBoardLog(t *testing.T) {
	log := new(Options).Load(t.Context(), corpus.Path(t, "logs/SiFive-Freedom-U540.log.gz"))
	if log.Errors != nil || len(log.Results()) != 3318 {
		t.Fatalf("%d results, %v", len(log.Results()), log.Errors)
	}
	dir := t.TempDir()
	for i, file := range corpus.Litmus(t, "riscv") {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".litmus")), file.Text, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	tests, errs := new(Options).FindTests(t.Context(), []string{dir})
	if errs != nil {
		t.Fatal(errs)
	}
	agree, differing := 0, 0
	for _, c := range newJudge(t, "rvwmo").Log(t.Context(), log, tests) {
		switch {
		case c.Verdict == NotRun:
		case c.Verdict == Agree:
			if agree++; c.HashDiffers {
				differing++
			}
		case c.Verdict != Unjudged || (tests[c.Name] == nil) != (c.Reason == errNoText.Error()):
			t.Errorf("%s: %s, %s", c.Name, c.Verdict, c.Reason)
		}
	}
	if agree < 1530 || differing == 0 {
		t.Errorf("%d agree, and %d have another hash", agree, differing)
	}
}

// Whatever is read must be written as a log that reads back the same.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{ran, merged, listing("Loop No", "t={1,2}; 0:X0=x+4;"), histogram(`0:X0=instr:"NOP";`)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for r, err := range Read("log", strings.NewReader(text)) {
			if err != nil {
				continue
			}
			style := Style{Wide: true}
			written := string(r.Append(nil, style))
			for again, err := range Read("again", strings.NewReader(written)) {
				if err == nil && (len(again.States) != len(r.States) || minus(again.States, r.States) != nil || again.Runs() != r.Runs()) {
					t.Fatalf("the states of\n%s\nare read as\n%s", written, again.Append(nil, style))
				}
			}
		}
	})
}
