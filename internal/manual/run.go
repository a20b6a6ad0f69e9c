package manual

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/shell"
	"github.com/concord-verify/concord/internal/textfile"
)

// Read returns the blocks of a page's file.
func Read(t *testing.T, page string) []Block {
	text, err := textfile.Read(page)
	if err != nil {
		t.Fatal(err)
	}
	return Blocks(text)
}

// Run runs the commands of a page with the concord in a folder. They start
// among the examples that it writes, and a block has the files of those before it.
func Run(t *testing.T, page, bin string) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" || runtime.NumCPU() < 2 {
		t.Skip("the manual's commands are for Linux on two or more x86-64 cores")
	}
	dir := t.TempDir()
	prelude := fmt.Sprintf("exec 2>&1; cd %s; PATH=%s:$PATH; [ -d examples ] || concord examples || exit\n", shell.Quote(dir), shell.Quote(bin))
	for _, b := range Read(t, page) {
		if !b.IsPattern {
			t.Run(fmt.Sprint(b.Line), func(t *testing.T) { b.run(t, prelude, filepath.Base(page)) })
		}
	}
}

func (b Block) run(t *testing.T, script, page string) {
	for _, program := range append(b.Needs, "bash") {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s", program)
		}
	}
	for _, c := range b.Commands {
		complaint := shell.Quote(fmt.Sprintf("%s:%d: %s", page, c.Line, c.Text))
		script += fmt.Sprintf("%s\ncase $? in %s) ;; *) echo \"exit status $? at\" %s; exit 1;; esac\n", c.Text, strings.Join(c.Statuses, "|"), complaint)
	}
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	defer stop()
	var output strings.Builder
	cmd := exec.Command("bash", "-c", script)
	cmd.Stdout, cmd.Env = &output, append(os.Environ(), "HOME="+t.TempDir())
	child, err := proc.Start(ctx, cmd)
	if err != nil {
		t.Fatal(err)
	}
	if <-child.Done(); !child.Outcome().Success() {
		const mostShown = 2000
		t.Errorf("%v, after:\n%s", child.Outcome(), output.String()[max(0, output.Len()-mostShown):])
	}
}
