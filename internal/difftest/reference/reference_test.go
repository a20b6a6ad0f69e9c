package reference

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/difftest"
)

// TestMain serves a library, if one has started it.
func TestMain(m *testing.M) {
	if os.Args[0] != "server" {
		os.Exit(m.Run())
	}
	var config Config
	err := json.Unmarshal([]byte(os.Args[1]), &config)
	if err == nil {
		err = Serve(config, os.Stdout, func(err error) { fmt.Fprintln(os.Stderr, err) })
	}
	if err != nil {
		panic(err)
	}
}

// writeLibrary returns the path of a library for an architecture.
func writeLibrary(t *testing.T, arch string, config Config) string {
	host, err := difftest.HostOf(arch)
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("libraries need a 64-bit Linux")
	}
	self, err := os.ReadFile("/proc/self/exe")
	check(t, err)
	text, err := json.Marshal(config)
	check(t, err)
	library, err := Library(host, Program{Executable: self, Server: []string{"server", string(text)}})
	check(t, err)
	path := filepath.Join(t.TempDir(), "libconcord.so")
	check(t, os.WriteFile(path, library, 0o777))
	return path
}

func check(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// TestHosts links a C program with the library, on each architecture, and runs its scenes.
func TestHosts(t *testing.T) {
	for arch, triple := range map[string]string{"amd64": "x86_64", "arm64": "aarch64", "riscv64": "riscv64"} {
		t.Run(arch, func(t *testing.T) {
			compiler, command := "gcc", []string{filepath.Join(t.TempDir(), "host")}
			if arch != runtime.GOARCH {
				compiler, command = triple+"-linux-gnu-gcc", append([]string{"qemu-" + triple, "-L", "/usr/" + triple + "-linux-gnu"}, command...)
				if _, err := exec.LookPath(command[0]); err != nil {
					t.Skip("needs ", command[0])
				}
			}
			if _, err := exec.LookPath(compiler); err != nil {
				t.Skip("needs ", compiler)
			}
			library := writeLibrary(t, arch, Config{RAMSize: 1 << 20})
			if output, err := exec.Command(compiler, "-Wall", "-Werror", "-Ifiles", "testdata/host.c", library, "-o", command[len(command)-1]).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			for _, scene := range scenes {
				if arch != runtime.GOARCH && scene.status != 0 && scene.name != "harts" {
					continue // only the server differs between refusals
				}
				// The output ends only once every server has closed it.
				cmd := exec.Command(command[0], append(command[1:len(command):len(command)], scene.name)...)
				output, _ := cmd.CombinedOutput()
				if cmd.ProcessState.ExitCode() != scene.status || !strings.Contains(string(output), scene.says) {
					t.Errorf("%s: %s, with %q; want %d, with %q", scene.name, cmd.ProcessState, output, scene.status, scene.says)
				}
			}
		})
	}
}

var scenes = []struct {
	name   string
	status int
	says   string
}{
	{"new-word", 0, "fine"}, {"signals", 0, "fine"}, {"fork", 0, "fine"}, {"stores", 0, "fine"}, {"page-fault", 0, "fine"},
	{"devices", 0, "fine"}, {"flash", 0, "fine"}, {"course", 0, "fine"}, {"display", 0, "pc: 0x0000000080000000"},
	{"killed", -1, ""},
	{"harts", 2, "the host calls difftest_set_mhartid, but a second hart is unsupported"},
	{"vectors", 2, "1400 bytes holds H, V and Sdtrig, which are unsupported"},
	{"odd-size", 2, "a register block of 416 bytes is unsupported"},
	{"outside", 2, "4 bytes at 0x90000000, where there is no memory"},
	{"no-layout", 2, "make the library with -layout"},
}
