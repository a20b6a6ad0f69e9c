package trace_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/concord-verify/concord/internal/tracegen"
	. "github.com/concord-verify/concord/trace"
)

const everyForm = `0: M[1] := 5 rel was=0 @ 1:
0: M[1] == 5 acq excl @ 2:9 id=2
0: M[1] := 6 excl @ 10: addr=2 data=2
0: fence r,rw ctrl=2
1: { M[18446744073709551615] == 0; M[18446744073709551615] := 7 } noret @ :3
1: sync
1: fence.tso
1: fence r,w + w,r
1: fence none
1: isb
1: M[1] == 6 acqpc
final M[1] == 6
`

func TestReadsEveryForm(t *testing.T) {
	if got := parse(t, everyForm).String(); got != everyForm {
		t.Errorf("got\n%s", got)
	}
	for text, want := range map[string]string{
		"0:v1:=5":                        "0: M[1] := 5",
		" 0 :\tm[ 0x1F ] == 0X10 # note": "0: M[31] == 16",
		"0: <M[0] == 0; M[0] := 1>":      "0: { M[0] == 0; M[0] := 1 }",
		"0: M[0] == 0 @ 115":             "0: M[0] == 0 @ 115:",
		"0: M[0] == 0 @ : ACQ":           "0: M[0] == 0 acq",
		"0: FENCE rw, rw":                "0: sync",
		"0: v0 == 0 id=7\n1: v0 == 0 id=7\n0: v0 == 0 id=8\n0: v0 == 0 addr=7,8 id=7\n0: v0 := 1 data=7": "0: M[0] == 0 id=1\n1: M[0] == 0\n" +
			"0: M[0] == 0 id=3\n0: M[0] == 0 addr=1 addr=3 id=4\n0: M[0] := 1 data=4",
	} {
		if got := parse(t, text+"\n").String(); got != want+"\n" {
			t.Errorf("%q reads as %q", text, got)
		}
	}
}

func TestReadsFilesAsEditorsSaveThem(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyForm)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		strings.ReplaceAll(everyForm, "\n", "\r\n"), "\ufeff" + everyForm, wide, strings.ToUpper(everyForm),
		strings.ReplaceAll(everyForm, " ", "\t"), everyForm + "\n \ncheck", everyForm + "check # 1\n# the end\n  ",
	} {
		if got := parse(t, text).String(); got != everyForm {
			t.Errorf("%q reads as\n%s", text, got)
		}
	}
}

var faults = map[string]string{
	"0: sync\r1: sync\r":                     "line 1: the lines end in CR alone",
	"0: M[0] := 1\n0: M[0] = 1\n":            `line 2: expected "== value" for a read or ":= value" for a write at "= 1"`,
	"A title\n":                              `line 1: expected a thread's number, final or check at "A title"`,
	"0: M[0] ==\n":                           "line 1: expected a number, but the line ends",
	"0: M[0] == -1\n":                        `line 1: expected a number at "-1"`,
	"0: M[0] := 1 2\n":                       `line 1: expected a time, an attribute or the end of the line at "2"`,
	"0: syncs\n":                             `line 1: expected an access, sync, fence or isb at "syncs"`,
	"0: mfence\n":                            `line 1: expected an access, sync, fence or isb at "mfence"`,
	"0: sync\u00a0\n":                        `line 1: expected a time, an attribute or the end of the line at "\u00a0"`,
	"0: sync @ 1:2 @ 3:4\n":                  `line 1: expected a time, an attribute or the end of the line at "@ 3:4"`,
	"0: fence io,rw\n":                       `line 1: expected r, w or rw at "io,rw"`,
	"0: { v0 == 0; v1 := 1 }\n":              "line 1: an atomic must read and write one address",
	"0: v0 := 18446744073709551616\n":        "line 1: the number 18446744073709551616 is larger",
	"4294967296: sync\n":                     "line 1: the number 4294967296 is larger",
	"0: v0 := 12\n1: v0 := 1\n2: v0 == 1":    "line 3: the input ends in mid-line",
	"0: v0 := 1\nche":                        "line 2: the input ends in mid-line",
	"0: v0 := 1\n\n1: v0 := 1\n":             "line 3: the value 1 is stored to M[0] twice, first on line 1",
	"0: v0 := 1\n1: v1 == 1\n":               "line 2: the value 1 is never stored to M[1]",
	"0: v0 := 1 was=2\n":                     "line 1: the value 2 is never stored to M[0]",
	"0: { v0 == 3; v0 := 1 }\n":              "line 1: the value 3 is never stored to M[0]",
	"0: v0 := 1\nfinal v0 == 2\n":            "line 2: the value 2 is never stored to M[0]",
	"0: v0 := 1\n0: v0 == 0\n0: v1 == 4\n":   "line 3: the value 4 is never stored", // and not forbidden
	"0: v0 := 0\n":                           "line 1: a store of 0",
	"0: v0 := 1\nfinal v0==1\nfinal v0==0\n": "line 3: line 2 gives M[0] another final value",
	"0: v0 := 1 @ 1:2\n":                     "line 1: a store takes no end time",
	"0: v0 == 0 @ 2:2\n":                     "line 1: the end time 2 is not after the begin time 2",
	"0: sync @ 5:\n0: sync\n0: sync @ 5:\n":  "line 3: the begin time 5 is not after 5",
	"0: v0 := 1 acqpc\n":                     "line 1: this kind of operation cannot have acqpc",
	"0: v0 == 0 was=0\n":                     "line 1: only a store can have was=",
	"0: v1 == 0 excl\n0: v0 := 1 excl\n":     "line 2: an exclusive store needs an exclusive load",
	"0: v0 == 0 id=1\n1: v0 == 0 addr=1\n":   "line 2: no earlier operation of thread 1 has id=1",
	"0: v0 == 0 id=1 addr=1\n":               "line 1: an operation cannot depend on itself",
	"0: v0 := 1 id=1\n0: v0 == 1 addr=1\n":   "line 2: a dependency must start at an access that sets a register",
	"0: v0 == 0 id=1\n0: v0 == 0 data=1\n":   "line 2: only a store or an atomic can have a data dependency",
	"0: v0 == 0 id=1\n0: sync addr=1\n":      "line 2: only an access can have an address dependency",
}

func TestNamesTheLineOfEachFault(t *testing.T) {
	expect := func(m Model, text, want string) {
		x, err := Parse([]byte(text))
		if err == nil {
			var verdict Verdict
			if verdict, err = NewChecker(Options{Model: m}).Check(t.Context(), x); verdict != Unknown {
				t.Errorf("%.80q is %v", text, verdict)
			}
		}
		if _, typed := errors.AsType[*Error](err); !typed || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.80q gives %v\nand not %s", text, err, want)
		} else if errors.Is(err, ErrNeverStored) != strings.Contains(want, "never stored") {
			t.Errorf("%.80q has the wrong cause", text)
		}
	}
	for text, want := range faults {
		expect(Armv8, text, want)
	}
	expect(POW, "0: fence w,w\n", "line 1: unsupported")
	expect(POW, "0: v0 == 0 id=1\n0: v0 == 0 addr=1\n", "line 2: unsupported")
	expect(SC, "0: sync\n#"+strings.Repeat("x", MaxLine)+"\n", "line 2: the line is longer than the limit")
}

func TestGoesOnAfterABadTrace(t *testing.T) {
	r, x := NewReader(strings.NewReader("0: oops\n0: again\ncheck\ncheck\n1: sync\n")), &Trace{}
	if err := r.Read(x); err == nil || !strings.HasPrefix(err.Error(), "line 1:") {
		t.Errorf("the first gives %v", err)
	}
	for _, want := range []string{"", "1: sync\n"} {
		if err := r.Read(x); err != nil || x.String() != want {
			t.Errorf("got %q, %v and not %q", x, err, want)
		}
	}
	if err := r.Read(x); err != io.EOF {
		t.Errorf("the end gives %v", err)
	}
}

func TestDoesNotWaitPastCheck(t *testing.T) {
	pipe, w := io.Pipe()
	defer w.Close()
	r, x := NewReader(pipe), &Trace{}
	for range 3 {
		go io.WriteString(w, "0: sync\ncheck\n")
		if err := r.Read(x); err != nil || len(x.Ops) != 1 {
			t.Fatalf("got %q, %v", x, err)
		}
	}
}

func sameTrace(t *testing.T, want, got *Trace) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Trace{}, "Lines"), cmpopts.EquateEmpty()); diff != "" {
		t.Fatal(diff)
	}
}

func TestRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(13, 14))
	for range 50 {
		x := tracegen.New(machine(rng, RVWMO, 200))
		sameTrace(t, x, parse(t, x.String()))
		x = ring(rng, Load, Store, Atomic)
		pick(rng, &arm, &riscv).decorate(rng, x)
		sameTrace(t, x, parse(t, x.String()))
	}
}

// The short cut for usual lines knows only an upper-case M and single blanks.
func TestReadsUsualLinesAsOthers(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	number := func() string {
		return pick(rng, "0", "7", "007", "31", "1234567", "12345678", "123456789", "0x1f", "1", "2", "3", "4", "5", "", "x", "4294967296",
			"0X89abCDef", "0x123456789", "0xfedcba9876543210", "0x10000000000000000", "0x", "0xg", "1234567890123456", "12345678901234567")
	}
	read := func(line string) (*Trace, bool) {
		x, err := Parse([]byte(line + "\n" + strings.Repeat("0: sync\n", 20)))
		return x, err == nil
	}
	for range 1500 * *effort {
		line := number() + ": M[" + number() + "] " + pick(rng, "==", ":=", ":=", "=:") + " " + number() +
			pick(rng, "", " was="+number()) + pick(rng, "", " @ "+number()+pick(rng, ":", ":", "")+number()) + pick(rng, "", "", "\r", " rel", "# 1")
		got, fine := read(line)
		want, wellFormed := read(strings.NewReplacer("M", "m", " ", "\t").Replace(line))
		if fine != wellFormed || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q is read as\n%v, and not as\n%v", line, got, want)
		}
	}
}

func TestReadsNumbersOfAnyLength(t *testing.T) {
	rng := rand.New(rand.NewPCG(15, 16))
	var text strings.Builder
	var want []Op
	for range 5000 {
		op := Op{Kind: Store, Flags: Overwrites, Addr: rng.Uint64() >> rng.IntN(64), Value: rng.Uint64() >> rng.IntN(64), Old: rng.Uint64() >> rng.IntN(64)}
		format := strings.ReplaceAll("0: M[N] := N was=N\n", "N", pick(rng, "%d", "%#x", "%#X", "0x%016x", "0x%020x"))
		fmt.Fprintf(&text, strings.ReplaceAll(format, " ", pick(rng, " ", "")), op.Addr, op.Value, op.Old)
		want = append(want, op)
	}
	sameTrace(t, &Trace{Ops: want}, parse(t, text.String()))
}

// sameEitherWay holds a checker that reads a text against one that is given its trace.
func sameEitherWay(t *testing.T, options Options, text string) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	x, given, reading := &Trace{}, NewChecker(options), NewChecker(options)
	want, got := Unknown, Unknown
	wantErr, err := NewReader(strings.NewReader(text)).Read(x), reading.Read(NewReader(strings.NewReader(text)))
	if wantErr == nil {
		want, wantErr = given.Check(ctx, x)
	}
	if err == nil {
		got, err = reading.Judge(ctx)
	}
	if ctx.Err() == nil && (got != want || (err == nil) != (wantErr == nil)) {
		t.Fatalf("got %v, %v and not %v, %v for\n%.2000s", got, err, want, wantErr, text)
	}
	for i := 0; i < len(x.Ops) && err == nil; i++ {
		if reading.Len() != len(x.Ops) || reading.Line(i) != x.Line(i) || reading.Text(i) != x.Text(i) {
			t.Fatalf("line %d, %s, is kept as line %d, %s", x.Line(i), x.Text(i), reading.Line(i), reading.Text(i))
		}
	}
}

func TestACheckerReadsAsAReaderDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(17, 18))
	for range 60 * *effort {
		config := machine(rng, pick(rng, models...), pick(rng, 511, 512, 513, 3000))
		config.FailAt = pick(rng, 0, rng.Float64())
		x := tracegen.New(config)
		for i := range x.Times[:rng.IntN(1+len(x.Times))] {
			x.Times[i] = Time{NoTime, NoTime}
		}
		text := strings.ReplaceAll(x.String(), "7\n", pick(rng, "7\n", "7\n\n# note\n")) + strings.Repeat("99: sync\n", rng.IntN(1200))
		sameEitherWay(t, Options{Model: config.Model}, text)
	}
}

func TestACheckerGoesOnAfterAFaultInAnEarlyPiece(t *testing.T) {
	r := NewReader(strings.NewReader("0: v0 := 0\n" + strings.Repeat("0: sync\n", 2000) + "check\n0: v0 == 0\n"))
	checker := NewChecker(Options{})
	if err := checker.Read(r); err == nil || !strings.HasPrefix(err.Error(), "line 1: a store of 0") {
		t.Errorf("the first gives %v", err)
	}
	if verdict, _ := checker.Judge(t.Context()); verdict != Unknown {
		t.Errorf("a malformed trace is %v", verdict)
	}
	if err := checker.Read(r); err != nil || checker.Len() != 1 || checker.Line(0) != 2003 {
		t.Errorf("the second gives %v, with %d operations", err, checker.Len())
	}
}

func FuzzParseAnswers(f *testing.F) {
	f.Add("OK SB\r\n\nNO\n no MP+sync\n")
	f.Add("OK\nmaybe\n")
	f.Fuzz(func(t *testing.T, text string) {
		answers, err := ParseAnswers(text)
		if fault, ok := errors.AsType[*Error](err); err != nil && (!ok || fault.Line > 1+strings.Count(text, "\n")) {
			t.Fatalf("the error %v names no line", err)
		}
		var written strings.Builder
		for _, answer := range answers {
			fmt.Fprintln(&written, answer.Verdict, answer.Name)
		}
		if again, err := ParseAnswers(written.String()); err != nil || !reflect.DeepEqual(again, answers) {
			t.Fatalf("%q reads as %v, %v", &written, again, err)
		}
	})
}

// FuzzRead takes whatever reads as a trace through all that the package does.
func FuzzRead(f *testing.F) {
	f.Add(everyForm, uint8(Armv8))
	f.Add("0: v0 := 1\n0: sync\n0: v1 == 0 @ 1:2\n1: v1 := 1 was=0\n1: sync\n1: { v0 == 0; v0 := 2 }\n", uint8(POW))
	for text := range faults {
		f.Add(text, uint8(len(text)))
	}
	f.Fuzz(func(t *testing.T, text string, model uint8) {
		options := Options{Model: models[int(model)%len(models)], GlobalClock: model > 127}
		sameEitherWay(t, options, text)
		x, err := Parse([]byte(text))
		if err != nil {
			return
		}
		x.Lines = nil
		sameTrace(t, x, parse(t, x.String()))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		checker := NewChecker(options)
		if verdict, _ := checker.Check(ctx, x); verdict == Forbidden {
			examine(t, checker, x)
		}
	})
}
