package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/concord-verify/concord/internal/corpus"
)

// sbLog returns the log of a run of SB that showed each pair of values once.
func sbLog(t *testing.T, name string, pairs ...string) string {
	text := fmt.Sprintf("Test SB Allowed\nHistogram (%d states)\n", len(pairs))
	for _, pair := range pairs {
		text += fmt.Sprintf("1     :>0:EAX=%c; 1:EAX=%c;\n", pair[0], pair[1])
	}
	return saveFile(t, name, text+"No\nTime SB 0.10\n")
}

func TestCompareWithAModel(t *testing.T) {
	tests := t.TempDir()
	invoke(t, "gen", "one", "-arch", "X86", "-o", tests, "PodWR Fre PodWR Fre").expect(t, Fine)
	lacking, wrong, weak := sbLog(t, "lacking", "01", "11"), sbLog(t, "wrong", "01", "12"), sbLog(t, "weak", "00")

	invoke(t, "compare", lacking, tests).expect(t, Fine, "0 with violations, 1 agree (1 with states never seen)")
	invoke(t, "compare", "-v", lacking, tests).expect(t, Fine, "in x86-TSO, but not in "+lacking+":\n    0:EAX=0; 1:EAX=0;\n")
	invoke(t, "compare", wrong, tests).expect(t, Violation, "SB: violation", "forbidden by x86-TSO:\n    0:EAX=1; 1:EAX=2;  (1 of 2 runs)")
	invoke(t, "compare", "-json", wrong, tests).expect(t, Violation, `"explanation":{"verdict":"forbidden"`, `"impossible":true`)
	invoke(t, "compare", weak, tests).expect(t, Fine)
	invoke(t, "compare", "-model", "sc", weak, tests, "absent.log").expect(t, Violation, "forbidden by SC",
		"      SC forbids 0:EAX=0; 1:EAX=0: it needs this cycle", "-fr-> reads a value older than", "absent.log: no such file")
	invoke(t, "compare", "-oknames", "MP", weak, tests).expect(t, Unchecked, "0 tests")
	invoke(t, "compare", weak, saveFile(t, "MP.litmus", "X86 MP\nbroken")).expect(t, Unchecked, "no file that was given has its text\n  1: SB")
	invoke(t, "compare", "-model", "sc", weak, wrong).expect(t, Unchecked, "the files of its tests")

	first, _, _ := strings.Cut(invoke(t, "compare", "-json", wrong, tests).stdout, "\n")
	var line struct {
		Verdict     string
		More, Fewer []json.RawMessage
	}
	if err := json.Unmarshal([]byte(first), &line); err != nil || line.Verdict != "violation" || len(line.More) != 1 || len(line.Fewer) != 3 {
		t.Errorf("%v: %s", err, first)
	}
}

func TestCompareLogs(t *testing.T) {
	before, after, dir := sbLog(t, "before", "01", "11"), sbLog(t, "after", "00", "01"), t.TempDir()
	pos, eq := filepath.Join(dir, "pos"), filepath.Join(dir, "eq")
	invoke(t, "compare", "-pos", pos, "-eq", eq, before, after).expect(t, Violation,
		"SB: differ", "in "+after+", but not in "+before+":\n    0:EAX=0; 1:EAX=0;", "in "+before+", but not in "+after+":\n    0:EAX=1; 1:EAX=1;")
	for path, want := range map[string]string{pos: "SB\n", eq: ""} {
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s holds %q, %v", path, got, err)
		}
	}
	invoke(t, "compare", before, before).expect(t, Fine)
	invoke(t, "compare", before, saveFile(t, "cut", "Test SB Allowed\nHistogram (2 states)\n1:>0:EAX=0; 1:EAX=1;\n")).expect(t, Unchecked, "cut:3: SB: the log is cut")
	invoke(t, "compare", "-show", "X", before, after).expect(t, Unchecked, "-show")
	invoke(t, "merge", "-json", before, after).expect(t, Fine, `{"state":"0:EAX=0; 1:EAX=1;","count":2}`)
}

func TestLogsAgreeWithPeers(t *testing.T) {
	board := saveFile(t, "board.log", peerOutput(t, "gzip", "-dc", corpus.Path(t, "logs/SiFive-Freedom-U540.log.gz")))
	var allowed strings.Builder
	for _, test := range corpus.Litmus(t, "riscv") {
		if strings.HasPrefix(test.Path, "riscv/SAFE/") || strings.HasPrefix(test.Path, "riscv/HAND/") {
			allowed.WriteString(test.Expected)
		}
	}
	model := saveFile(t, "model.log", allowed.String())
	for _, c := range []struct{ tool, command, args string }{
		{"msum7", "merge", board + " " + board},
		{"msum7", "merge", "-hexa true -nonames SB,MP " + board},
		{"mcompare7", "compare -show d", "-nohash " + model + " " + board},
		{"mcompare7", "compare -show d", "-nohash " + board + " " + model + " " + board},
	} {
		want := peerOutput(t, c.tool, strings.Fields(c.args)...)
		if got := invoke(t, strings.Fields(c.command+" "+c.args)...).stdout; got != want {
			t.Errorf("%s %s: %.2000s", c.command, c.args, cmp.Diff(want, got))
		}
	}
}
