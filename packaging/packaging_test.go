package main

import (
	"debug/elf"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/examples"
	"github.com/concord-verify/concord/internal/cli"
	"github.com/concord-verify/concord/internal/manual"
)

const module = "github.com/concord-verify/concord"

var install = flag.Bool("install", false, "build the packages of all platforms, and install and try them")

// output runs a command with some settings of the environment before it, as a shell would.
func output(t *testing.T, words ...string) string {
	t.Helper()
	program := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	if _, err := exec.LookPath(words[program]); err != nil && !filepath.IsAbs(words[program]) {
		t.Skipf("needs %s", words[program])
	}
	cmd := exec.Command(words[program], words[program+1:]...)
	var complaints strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), words[:program]...), &complaints
	text, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, text, &complaints)
	}
	return strings.TrimSpace(string(text))
}

func needsClone(t *testing.T) {
	if _, err := os.Stat("../.git"); err != nil {
		t.Skip("needs a git clone")
	}
}

func TestNothingNeedsTheCLibrary(t *testing.T) {
	for _, arch := range []string{"amd64", "arm64", "riscv64"} {
		users := output(t, "CGO_ENABLED=1", "GOOS=linux", "GOARCH="+arch, "go", "list", "-deps", "-f", "{{if .CgoFiles}}{{.ImportPath}}{{end}}", "../cmd/concord")
		if users != "" {
			t.Errorf("on %s, go install would link dynamically for %q", arch, strings.Fields(users))
		}
	}
}

func TestAllExamplesAreEmbedded(t *testing.T) {
	needsClone(t)
	for name := range strings.SplitSeq(output(t, "git", "-C", "../examples", "ls-files"), "\n") {
		if _, err := fs.Stat(examples.Files, name); err != nil && name != "examples.go" && filepath.Base(name) != ".gitignore" {
			t.Errorf("examples.go has no pattern for %s", name)
		}
	}
}

func TestManPageRenders(t *testing.T) {
	path := filepath.Join(t.TempDir(), "concord.1")
	if err := os.WriteFile(path, []byte(manPage(cli.Tree(), "1.2.3")), 0o666); err != nil {
		t.Fatal(err)
	}
	page := output(t, "groff", "-man", "-Tascii", "-P-cbu", path)
	if warnings := output(t, "sh", "-c", `groff -man -Tutf8 -ww -z "$0" 2>&1`, path); warnings != "" {
		t.Error(warnings)
	}
	for _, want := range []string{"concord gen cross", "-shard I/N", "concord 1.2.3", "EXIT STATUS"} {
		if !strings.Contains(page, want) {
			t.Errorf("%q is not in the page", want)
		}
	}
}

func TestInstalled(t *testing.T) {
	if !*install {
		t.Skip("compiles concord for every platform, so it needs -install")
	} else if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("needs Linux on x86-64")
	}
	needsClone(t)
	out := t.TempDir()
	if err := release(out, nil); err != nil {
		t.Fatal(err)
	}
	output(t, "sh", "-c", `cd "$0" && sha256sum --check SHA256SUMS`, out)
	find := func(t *testing.T, pattern string) string {
		paths, _ := filepath.Glob(filepath.Join(out, pattern))
		if len(paths) != 1 {
			t.Fatalf("%s names %q", pattern, paths)
		}
		return paths[0]
	}
	version := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(find(t, "*.zip")), "concord-"), "-windows-amd64.zip")

	for arch, qemu := range map[string]string{"amd64": "env", "arm64": "qemu-aarch64", "riscv64": "qemu-riscv64"} {
		t.Run(arch, func(t *testing.T) {
			dir := t.TempDir()
			output(t, "tar", "-xf", find(t, "*-linux-"+arch+".tar.gz"), "--strip-components=1", "-C", dir)
			concord := filepath.Join(dir, "concord")
			checkBinary(t, version, qemu, concord)
			output(t, qemu, concord, "examples", dir)
			output(t, qemu, concord, "run", "-target", "sim:mesi", "-s", "100", "-r", "1", filepath.Join(dir, "x86_64"))
			output(t, qemu, concord, "fuzz", "-ref", "builtin", "-n", "2", "-size", "50")
		})
	}

	t.Run("deb", func(t *testing.T) {
		root := t.TempDir()
		if err := os.MkdirAll(filepath.Join(root, "var/lib/dpkg"), 0o777); err != nil {
			t.Fatal(err)
		}
		output(t, "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin", "dpkg", "--root", root, "--log", os.DevNull, "--force-not-root", "--install", find(t, "*_amd64.deb"))
		bin := filepath.Join(root, "usr/bin")
		if programs, _ := os.ReadDir(bin); len(programs) != 1 {
			t.Errorf("the package has the programs %v", programs)
		}
		output(t, "gzip", "--test", filepath.Join(root, "usr/share/man/man1/concord.1.gz"))
		completed := output(t, "PATH="+bin, "bash", "-c", `. "$0"; COMP_WORDS=(concord far) COMP_CWORD=1; _concord; echo $COMPREPLY`,
			filepath.Join(root, "usr/share/bash-completion/completions/concord"))
		if completed != "farm" {
			t.Errorf("far is completed to %q", completed)
		}
		checkBinary(t, version, "env", filepath.Join(bin, "concord"))
		manual.Run(t, filepath.Join(root, "usr/share/doc/concord/README.md"), bin)
	})

	t.Run("git", func(t *testing.T) {
		// A module cache of its own keeps this clone out of the user's, from which it takes the other modules.
		bin, root := t.TempDir(), output(t, "git", "rev-parse", "--show-toplevel")
		commit := output(t, "git", "rev-parse", "HEAD")
		clone := filepath.Join(t.TempDir(), "concord.git")
		output(t, "git", "init", "--quiet", "--bare", "--initial-branch", "main", clone)
		output(t, "git", "-C", clone, "fetch", "--quiet", "--update-shallow", root, commit+":refs/heads/main")
		output(t, "git", "-C", clone, "tag", "v1.2.3", "main")
		output(t, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+clone+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module, "GIT_ALLOW_PROTOCOL=file",
			"GOPRIVATE="+module, "GOSUMDB=off", "GOPROXY=file://"+output(t, "go", "env", "GOMODCACHE")+"/cache/download", "GOMODCACHE="+t.TempDir(),
			"GOBIN="+bin, "CGO_ENABLED=1", "go", "install", "-modcacherw", "-trimpath", module+"/cmd/concord@latest")
		checkBinary(t, "1.2.3", "env", filepath.Join(bin, "concord"))
		manual.Run(t, "../README.md", bin)
	})
}

// checkBinary checks that a concord is static, and knows its version.
func checkBinary(t *testing.T, version, runner, path string) {
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Errorf("%s is linked dynamically", path)
	}
	if got := output(t, runner, path, "-version"); got != "concord version v"+version {
		t.Errorf("it says %q, and should be %s", got, version)
	}
}
