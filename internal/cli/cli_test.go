package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts concord on the PATH of the scripts. A script makes a link to
// it for any other name, so that the real tools stay within reach.
func TestMain(m *testing.M) {
	for name := range links {
		if filepath.Base(os.Args[0]) == name {
			os.Exit(int(Main(os.Args)))
		}
	}
	testscript.Main(m, map[string]func(){"concord": func() { os.Exit(int(Main(os.Args))) }})
}

// TestScripts runs the scripts in testdata. Beside the usual commands they have
//
//	status N COMMAND...   run a command, which must exit with N
//	link NAME             make ./NAME a link to concord
//
// and the conditions [multicore] and [qemu7]. $EXAMPLES is the folder of example tests.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			return nil
		},
		Condition: condition,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if exit, ok := ts.Exec(args[1], args[2:]...).(interface{ ExitCode() int }); ok {
					status = exit.ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
			"link": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(ts.Exec("sh", "-c", `ln -s "$(command -v concord)" "$0"`, args[0]))
			},
		},
	})
}

func condition(name string) (bool, error) {
	switch name {
	case "multicore":
		return runtime.NumCPU() > 1, nil
	case "qemu7":
		version, _ := exec.Command("qemu-aarch64", "-version").Output()
		return bytes.Contains(version, []byte("version 7.")), nil
	}
	return false, fmt.Errorf("unknown condition %s", name)
}
