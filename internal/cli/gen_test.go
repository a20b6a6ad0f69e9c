package cli

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/litmus"
)

// An invocation is what one command did.
type invocation struct {
	stdout, stderr string
	status         Status
}

// invoke runs a command within the test's process.
func invoke(t *testing.T, args ...string) invocation {
	var stdout, stderr strings.Builder
	a := &app{args: append([]string{"concord"}, args...), stdout: bufio.NewWriter(&stdout), stderr: &stderr}
	root := &cli.Command{Commands: a.commandsFor(nil), Writer: a.stdout, ErrWriter: a.stderr}
	adapt(root)
	if err := root.Run(t.Context(), a.args); err != nil {
		a.fail(err)
	}
	a.stdout.Flush()
	return invocation{stdout.String(), stderr.String(), a.status}
}

// expect checks the status, and that the output has each of some texts.
func (i invocation) expect(t *testing.T, status Status, texts ...string) {
	t.Helper()
	lacks := func(text string) bool { return !strings.Contains(i.stdout+i.stderr, text) }
	if i.status != status || slices.ContainsFunc(texts, lacks) {
		t.Errorf("want status %d and %q, got %d and\n%.2000s%.2000s", status, texts, i.status, i.stdout, i.stderr)
	}
}

// peerOutput runs one of the tools that concord replaces.
func peerOutput(t *testing.T, tool string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(tool); err != nil {
		t.Skipf("%s is not on PATH", tool)
	}
	output, err := exec.CommandContext(t.Context(), tool, args...).Output()
	if err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	return string(output)
}

func saveFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// indexed lists the tests of a folder's index, each with all that is not
// layout: its name, hash, condition and metadata.
func indexed(t *testing.T, folder string) (tests []string) {
	t.Helper()
	for path, err := range litmus.Files(filepath.Join(folder, "@all")) {
		var test *litmus.Test
		if err == nil {
			test, err = litmus.ParseFile(path)
		}
		if err != nil {
			t.Fatal(err)
		}
		facts := []string{test.Quantifier.String()}
		for _, m := range test.Meta {
			if m.Key != "Generator" {
				facts = append(facts, m.Key+"="+m.Value)
			}
		}
		for _, atom := range append(test.Cond.Args, test.Cond) {
			if atom.Op == litmus.Equals {
				facts = append(facts, atom.Left.Format(test.Arch)+"="+atom.Values[0].Format(litmus.Type{Size: 8}, false))
			}
		}
		slices.Sort(facts)
		tests = append(tests, filepath.Base(path)+" "+test.Name+" "+test.Hash()+" "+strings.Join(facts, "; "))
	}
	return tests
}

func TestGenAgreesWithDiy(t *testing.T) {
	for _, line := range []string{
		"all -arch X86 -name X -safe Rfe,Fre,Wse,PodR*,PodWW,MFencedWR -relax PodWR,[Rfi,PodRR] -mix true -mode critical -size 6",
		"all -arch X86 -size 4",
		"all -arch X86_64 -safe Rfe,Fre,Coe,Pod**,Pos**,Rfi,Rmw,A -size 5 -mode sc -num false",
		"all -arch X86_64 -safe Rf,Fr,Co,Pos**,Hat -size 4 -mode uni -cond observe",
		"all -arch AArch64 -safe Rfe,Fre,Coe,DMB.SYd**,DpAddrCseld*,[DpCtrldR,ISB] -relax Amo.Safe,LxSxAP,PodWRLA -size 5 -nprocs 3",
		"all -arch AArch64 -safe Rfe,Fre,Coe,Pod**,PosWW,DpDatadW -prefix Rfe -size 4 -mode free -obs local -reject [Coe,PodWR]",
		"all -arch RISCV -safe Rfe,Fre,Coe,Fence.rw.rwd**,DpAddrd*,[RfLeave,DpCtrldR,FrBack] -size 5 -nprocs 3 -eprocs -num false",
		"all -arch RISCV -safe Rfe,Fre,Coe,Pod** -varatom P,X -ua 0 -size 4 -exact -nooptcond -neg true -fmt 5 -sufname .x",
		"cross -arch AArch64 PodWW,DMB.STdWW P,L,XAL Rfe P,A,Q,X DpAddrd*,DpDatadW,DpCtrlIsbd*,PodR* P,A,L,X Fre,Coe",
		"cross -arch RISCV -variant AsAmo -addnum true Pod**,Fence.tsodWW P,Rl Rfe,Fre P,Aq,AR Pod**,Rmw Fre,Coe",
		"cross -arch AArch64 -variant mixed PodWW h0,w0,L.h2 Rfe w0,h2,A.h2 PodRR,DpAddrdR h2,w0 Fre h2,w0",
	} {
		t.Run(line[:20], func(t *testing.T) {
			args, theirs, ours := strings.Fields(line), t.TempDir(), t.TempDir()
			summary := peerOutput(t, map[string]string{"all": "diy7", "cross": "diycross7"}[args[0]], append(args[1:], "-o", theirs)...)
			invoke(t, slices.Concat([]string{"gen"}, args, []string{"-o", ours})...).expect(t, Fine, summary)
			want, got := indexed(t, theirs), indexed(t, ours)
			if len(got) != len(want) {
				t.Fatalf("%d tests, want %d", len(got), len(want))
			}
			for i := range want {
				if got[i] != want[i] {
					t.Fatalf("got  %s\nwant %s", got[i], want[i])
				}
			}
		})
	}
}

func TestGenOne(t *testing.T) {
	t.Chdir(t.TempDir())
	invoke(t, "gen", "one", "-arch", "X86", "Fre PodWR", "Fre", "PodWR").expect(t, Fine, "X86 SB\n", `exists (0:EAX=0 /\ 1:EAX=0)`)
	invoke(t, "gen", "one", "PodWW", "L", "Rfe", "DpAddrdR", "Fre", "-arch", "aarch64", "-norm").expect(t, Fine)
	invoke(t, "gen", "one", "-arch", "RISCV", "-name", "Mine", "-info", "by = me", "PodRW Rfe PodRW Rfe").expect(t, Fine)
	if files, _ := filepath.Glob("*"); !slices.Equal(files, []string{"MP+popl+addr.litmus", "Mine.litmus"}) {
		t.Errorf("wrote %q", files)
	}

	var line generatedJSON
	output := invoke(t, "gen", "one", "-arch", "X86_64", "-json", "PodWW Wse PodWR Fre").stdout
	if err := json.Unmarshal([]byte(output), &line); err != nil || line.Name != "R" || line.Cycle != "PodWW Coe PodWR Fre" || !strings.Contains(line.Text, "movl $2,(y)") {
		t.Errorf("%v: %s", err, output)
	}
}

func TestGenConfiguration(t *testing.T) {
	conf := saveFile(t, "x.conf", "\ufeff# two threads\r\n-arch\tX86\r\n\r\n-safe Pod** Fre\r\n-size 2\r\n-exact\r\n-num false\r\n")
	invoke(t, "gen", "all", "-size", "4", "-conf", conf, "-safe", "Rfe", "-cycleonly", "true").
		expect(t, Fine, "MP: PodWW Rfe PodRR Fre\nLB: PodRW Rfe PodRW Rfe\nSB: PodWR Fre PodWR Fre\n", "produced 3 tests")
	invoke(t, "gen", "all", "-size", "4", "-conf", conf, "-safe", "Rfe", "-cycleonly", "true", "-no", saveFile(t, "no", "Fre PodWR Fre PodWR\n")).
		expect(t, Fine, "produced 2 tests")
	for text, want := range map[string]string{
		"-arch X86\n-safe Rfe DpAddrdR\n": `x.conf:2: -safe Rfe DpAddrdR: "DpAddrdR" is not an edge`,
		"\n-size many\n":                  "x.conf:2: -size many: expected a number",
		"-size\n":                         "x.conf:1: -size : the flag needs a value",
		"-poll true\n":                    "x.conf:1: -poll true: unsupported",
		"-sise 4\n":                       "x.conf:1: -sise 4: this command has no such flag",
		"size 4\n":                        "x.conf:1: expected a flag",
	} {
		invoke(t, "gen", "all", "-conf", saveFile(t, "x.conf", text)).expect(t, Unchecked, want)
	}
}

func TestGenRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"one PodWR Fre PodWR Fre":                                       "choose an architecture",
		"one -arch PPC PodWR Fre PodWR Fre":                             "-arch PPC",
		"one -arch RISCV PosRW Coe Fence.rw.rwdWW Fence.rw.rwdWW Rfe":   "three writes to one location",
		"one -arch AArch64 -variant memtag PodWR Fre PodWR Fre":         "unsupported: the variant memtag",
		"one -arch X86 -type uint64_t PodWR Fre PodWR Fre":              "32-bit accesses only",
		"one -arch X86 -name a$b PodWR Fre PodWR Fre":                   "may hold only",
		"cross -arch X86 PodWW Fre":                                     "no cycle of these edges makes a test",
		"cross -arch X86_64 -stdout PodWW Rfe Na,NT PodRR Fre":          "non-temporal read",
		"all -arch X86 -mode thin":                                      "-mode thin",
		"all -arch X86 -safe Rfe Fre":                                   "put quotes round",
		"all -arch X86 -relax [PodWW,Fre]":                              "no cycle can hold",
		"all -arch X86 -ua 2":                                           "-unrollatomic 2",
		"suite -arch RISCV -ext LSE":                                    `no tests for the extension "LSE"`,
		"suite -arch X86 -o " + filepath.Join(os.DevNull, "impossible"): "impossible: not a directory",
	} {
		invoke(t, append([]string{"gen"}, strings.Fields(line)...)...).expect(t, Unchecked, want)
	}
}
