package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// wrapped is a script that leaves its work to a child of its own. Both hold standard output.
const wrapped = "sleep 600 & echo ready; wait"

func TestMain(m *testing.M) {
	if os.Getenv("CONCORD_PARENT") != "" {
		cmd := exec.Command("sh", "-c", wrapped)
		cmd.Stdout = os.Stdout
		if child, err := Start(context.Background(), cmd); err == nil {
			os.Stderr.WriteString("started\n")
			<-child.Done()
		}
		return
	}
	os.Exit(m.Run())
}

// outlives reports whether anything still holds a command's output after end.
func outlives(t *testing.T, cmd *exec.Cmd, lines int, start func() error, end func()) bool {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	cmd.Stdout, cmd.Stderr = w, w
	if err := errors.Join(start(), w.Close()); err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(&Watched{r, 20 * time.Second})
	for range lines {
		if _, err := output.ReadString('\n'); err != nil {
			t.Fatal(err)
		}
	}
	end()
	_, err = io.ReadAll(output)
	return err != nil
}

func TestChildrenDieWithUs(t *testing.T) {
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), "CONCORD_PARENT=1")
	if outlives(t, parent, 2, parent.Start, func() { _, _ = parent.Process.Kill(), parent.Wait() }) {
		t.Error("a grandchild outlived a parent that was killed")
	}
}

func TestChildrenDieWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cmd := exec.Command("sh", "-c", wrapped)
	if outlives(t, cmd, 1, func() error { _, err := Start(ctx, cmd); return err }, cancel) {
		t.Error("a grandchild outlived the context")
	}
}

func TestExplainQuotesTheChild(t *testing.T) {
	child, err := Start(t.Context(), exec.Command("sh", "-c", "echo no such board >&2; exit 3"))
	if err != nil {
		t.Fatal(err)
	}
	<-child.Done()
	if text := child.Explain(io.EOF).Error(); !strings.Contains(text, "exit status 3") || !strings.Contains(text, "no such board") {
		t.Errorf("got %q", text)
	}
}

func TestSilence(t *testing.T) {
	ours, theirs, err := SocketPair()
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	defer theirs.Close()
	if _, err := (&Watched{ours, 4 * time.Millisecond}).Read(make([]byte, 1)); !errors.Is(err, ErrSilent) {
		t.Errorf("got %v", err)
	}
}
