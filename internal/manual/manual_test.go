package manual

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	urfave "github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/cli"
)

func pages(t *testing.T) []string {
	docs, _ := filepath.Glob("../../docs/*.md")
	if len(docs) == 0 {
		t.Fatal("no page was found")
	}
	return append(docs, "../../README.md")
}

func TestCommandsRun(t *testing.T) {
	bin := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", bin, "../../cmd/concord").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, page := range pages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			Run(t, page, bin)
		})
	}
}

// Patterns cannot be run, but their commands and flags must exist.
func TestCommandsAndFlagsExist(t *testing.T) {
	root := cli.Tree()
	quotesAndComment := regexp.MustCompile(`'[^']*'|"[^"]*"|\s#.*`)
	call := regexp.MustCompile(`(?:^|[\s(])concord ([a-z][^|&;>)]*)`)
	flag := regexp.MustCompile(`^--?([a-zA-Z][\w-]*)`)
	check := func(args []string) (unknown string) {
		if root.Command(args[0]) == nil {
			return args[0]
		}
		for i, arg := range args {
			name := flag.FindStringSubmatch(arg)
			hasName := func(f urfave.Flag) bool { return slices.Contains(f.Names(), name[1]) }
			if name != nil && name[1] != "help" && !slices.ContainsFunc(cli.Named(root, args[:i]).Flags, hasName) {
				return arg
			}
		}
		return ""
	}
	for _, page := range pages(t) {
		for _, b := range Read(t, page) {
			for _, c := range b.Commands {
				for _, match := range call.FindAllStringSubmatch(quotesAndComment.ReplaceAllString(c.Text, " TEXT"), -1) {
					if unknown := check(strings.Fields(match[1])); unknown != "" {
						t.Errorf("%s:%d: %s is unknown", page, c.Line, unknown)
					}
				}
			}
		}
	}
}

func TestBlocks(t *testing.T) {
	page := strings.ReplaceAll(`~~~
RISCV MP
~~~
~~~sh needs=a,b
make \
  all  # exits with 0 or 2

# a comment
~~~
~~~console pattern
$ concord check
NO
~~~
~~~
concord run # exits with 1
~~~`, "~", "`")
	want := []Block{
		{Line: 4, Needs: []string{"a", "b"}, Commands: []Command{{5, "make all  # exits with 0 or 2", []string{"0", "2"}}}},
		{Line: 10, IsPattern: true, Commands: []Command{{11, "concord check", []string{"0"}}}},
		{Line: 14, Commands: []Command{{15, "concord run # exits with 1", []string{"1"}}}},
	}
	if diff := cmp.Diff(want, Blocks(page)); diff != "" {
		t.Error(diff)
	}
}
