package gem5_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/internal/target/gem5"
	"github.com/concord-verify/concord/litmus"
)

const runs = 10

func openMock(t *testing.T, timeout time.Duration) target.Target {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the mock runs an x86-64 image on this machine")
	}
	program, err := os.Executable()
	check(t, err)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	options := target.Options{Config: harness.DefaultConfig(), Sized: true, Gem5: gem5.Options{Timeout: timeout}}
	options.Config.Size, options.Config.Repeats = runs, 1
	device, err := target.Open(t.Context(), "gem5:"+program, options)
	check(t, err)
	t.Cleanup(func() {
		if files, _ := os.ReadDir(temporary); len(files) > 0 {
			t.Errorf("%s is left behind", files[0].Name())
		}
		device.Close()
	})
	return device
}

// store runs a test that stores a number.
func store(t *testing.T, device target.Target, number int) (*target.Result, error) {
	return run(t, device, storing(number))
}

func storing(number int) string {
	return fmt.Sprintf("X86_64 store\n{}\nP0 | P1;\nmovl $%d,(x) | movl $1,(y);\nlocations [x;]\nexists (y=1)\n", number)
}

func run(t *testing.T, device target.Target, text string) (*target.Result, error) {
	return prepare(t, device, text).Run(t.Context())
}

func prepare(t *testing.T, device target.Target, text string) *target.Test {
	test, err := litmus.Parse("test", []byte(text))
	check(t, err)
	program, err := test.Resolve()
	check(t, err)
	ready, err := device.Prepare(program)
	check(t, err)
	return ready
}

func expectPass(t *testing.T, device target.Target) {
	t.Helper()
	result, err := store(t, device, 1)
	check(t, err)
	if result.Status != harness.Done || result.Marked != runs || result.Cycles != 1000 {
		t.Fatalf("got %+v in %d cycles", result.Result, result.Cycles)
	}
}

func TestFaultsThatRepeatAreFindings(t *testing.T) {
	device := openMock(t, 0)
	for number, want := range map[int]script.Fault{
		gem5.Panics: {Kind: "panic", Cause: "Invalid transition system.ruby.l1 event: WB_Ack state: M"},
		gem5.Hangs:  {Kind: "hang", Cause: "no run ends"},
	} {
		result, err := store(t, device, number)
		check(t, err)
		if result.DeviceFault == nil || *result.DeviceFault != want {
			t.Errorf("got %+v, want %+v", result.DeviceFault, want)
		}
		expectPass(t, device)
	}
}

func TestEachTestOfABatchGetsItsOwnResult(t *testing.T) {
	device, numbers := openMock(t, 0), []int{1, 2, gem5.Panics, 3, 3, gem5.Hangs, 4, 5, 6, 7}
	var tests []*target.Test
	for _, number := range numbers {
		tests = append(tests, prepare(t, device, storing(number)))
	}
	for i, test := range tests {
		result, err := test.Run(t.Context())
		check(t, err)
		if fails := numbers[i] >= gem5.Panics; fails != (result.DeviceFault != nil) || !fails && result.Outcomes[0].State[0].Int != int64(numbers[i]) {
			t.Errorf("the test that stores %d gives %+v and %+v", numbers[i], result.Result, result.DeviceFault)
		}
	}
}

func TestOtherMishapsAreBrokenBackEnds(t *testing.T) {
	for number, words := range map[int]string{
		gem5.PanicsOnce:  "not when the test ran again",
		gem5.BreaksAll:   "fails even a trivial test",
		gem5.IsFatal:     "Out of memory",
		gem5.IsCutShort:  "no whole report",
		gem5.KillsGem5:   "ended early",
		gem5.FreezesGem5: "no sign of life",
	} {
		t.Run(words, func(t *testing.T) {
			var timeout time.Duration
			if number == gem5.FreezesGem5 {
				timeout = 5 * time.Second
			}
			device := openMock(t, timeout)
			if _, err := store(t, device, number); err == nil || !strings.Contains(err.Error(), words) {
				t.Fatalf("got error %v", err)
			}
			if number != gem5.BreaksAll {
				expectPass(t, device)
			}
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
