package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/concord-verify/concord/internal/corpus"
)

// startEndlessRun starts concord on a test that ends at once and one that
// does not. It returns once the second is running, with the child's id.
func startEndlessRun(t *testing.T, flags ...string) (cmd *exec.Cmd, log *bufio.Reader, child string) {
	if runtime.GOARCH != "amd64" {
		t.Skip("these tests run natively on x86-64")
	}
	first := filepath.Join(t.TempDir(), "first.litmus")
	if err := os.WriteFile(first, []byte("X86_64 first\n{}\nP0;\nnop;\nexists x=0"), 0o666); err != nil {
		t.Fatal(err)
	}
	cmd = exec.CommandContext(t.Context(), "concord", slices.Concat([]string{"run", "-time", "1h", "-until", "1"}, flags,
		[]string{first, "../../examples/x86_64/SB+mfences.litmus"})...)
	stdout, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	log = bufio.NewReader(stdout)
	if _, err := log.Peek(1); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the child has two threads", func() bool {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", cmd.Process.Pid))
		for _, list := range lists {
			if ids, _ := os.ReadFile(list); len(ids) > 0 {
				child = string(bytes.TrimSpace(ids))
			}
		}
		return len(threadsOf(child)) == 2
	})
	return cmd, log, child
}

func threadsOf(process string) []string {
	threads, _ := filepath.Glob("/proc/" + process + "/task/*")
	return threads
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestSignalsKeepResultsAndLeaveNoChild(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 2, syscall.SIGTERM: 2, syscall.SIGKILL: -1} {
		cmd, log, child := startEndlessRun(t)
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(log)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != status {
			t.Errorf("%v: %v, want status %d", signal, cmd.ProcessState, status)
		}
		if !bytes.Contains(text, []byte("Observation first Always")) || bytes.Contains(text, []byte("Test SB")) {
			t.Errorf("%v: the log should hold just the first test:\n%s", signal, text)
		}
		eventually(t, "the child has ended", func() bool {
			stat, err := os.ReadFile("/proc/" + child + "/stat")
			return err != nil || bytes.Contains(stat, []byte(") Z "))
		})
	}
}

func TestListedCPUsPinTheThreads(t *testing.T) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil || !allowed.IsSet(0) || !allowed.IsSet(1) {
		t.Skip("CPUs 0 and 1 are not both available")
	}
	cmd, _, child := startEndlessRun(t, "-p", "1,0")
	defer cmd.Wait()
	defer cmd.Process.Kill()
	eventually(t, "P0 is on CPU 1 and P1 on CPU 0", func() bool {
		for _, thread := range threadsOf(child) {
			cpu := "0"
			if filepath.Base(thread) == child {
				cpu = "1"
			}
			if status, _ := os.ReadFile(thread + "/status"); !bytes.Contains(status, []byte("Cpus_allowed_list:\t"+cpu+"\n")) {
				return false
			}
		}
		return true
	})
}

// An export prints its log with generated code, so it is held against herd7 too.
func TestExportsPrintExpectedStates(t *testing.T) {
	for _, c := range []struct{ suite, folder, qemu, compiler string }{
		{"aarch64", "mp", "qemu-aarch64", "aarch64-linux-gnu-gcc"},
		{"aarch64", "instructions", "qemu-aarch64", ""},
		{"riscv", "instructions", "qemu-riscv64", "riscv64-linux-gnu-gcc"},
		{"x86_64", "catalogue", "qemu-x86_64", ""},
	} {
		t.Run(c.suite+"/"+c.folder, func(t *testing.T) {
			for _, program := range []string{c.qemu, c.compiler} {
				if _, err := exec.LookPath(program); err != nil && program != "" {
					t.Skip(err)
				}
			}
			tests := corpus.Litmus(t, c.suite)
			t.Chdir(t.TempDir())
			expected := map[string]corpus.Test{}
			for _, test := range tests {
				// One thread can only show what herd7 lists, whatever QEMU does.
				alone := !bytes.Contains(test.Text, []byte("|")) && test.Line("Loop ") == ""
				if filepath.Base(filepath.Dir(test.Path)) == c.folder && (alone || c.folder != "instructions") {
					expected[strings.Fields(test.Line("Test "))[0]] = test
					if err := os.WriteFile(filepath.Base(test.Path), test.Text, 0o666); err != nil {
						t.Fatal(err)
					}
				}
			}
			script := `concord run -s 100 -o run.elf .; "$0" run.elf`
			if c.compiler != "" {
				script = `concord run -s 100 -o all.tar . && tar xf all.tar && make -s -j4 CC="$1" LINKOPTS=-static && "$0" run.exe`
			}
			var complaints strings.Builder
			cmd := exec.Command("sh", "-c", script, c.qemu, c.compiler)
			cmd.Stderr = &complaints
			log, _ := cmd.Output()

			for _, block := range strings.Split(string(log), "\nTest ")[1:] {
				name := strings.Fields(block)[0]
				histogram, _, _ := strings.Cut(block, "\nWitnesses")
				for line := range strings.Lines(histogram) {
					if _, state, ok := strings.Cut(line, ">"); ok && !slices.Contains(expected[name].States(), strings.TrimSpace(state)) {
						t.Errorf("%s showed %s", name, state)
					}
				}
				delete(expected, name)
			}
			for name, test := range expected {
				if !strings.Contains(complaints.String(), filepath.Base(test.Path)+":") || c.folder != "instructions" {
					t.Errorf("%s has no result:\n%s", name, &complaints)
				}
			}
		})
	}
}
