package ssh_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/internal/target/ssh"
	"github.com/concord-verify/concord/litmus"
)

const (
	stores  = "X86_64 stores\n{}\nP0 | P1;\nmovl $1,(x) | movl $2,(y);\nexists (x=1 /\\ y=2)\n"
	wild    = "X86_64 wild\n{}\nP0;\nmovl (%rbx),%eax;\nexists (0:rax=0)\n"
	endless = "X86_64 endless\n{}\nP0;\nL: ;\njmp L;\nexists (0:rax=0)\n"
	foreign = "RISCV foreign\n{}\nP0;\nli x5,1;\nexists (0:x5=1)\n"
	runs    = 100
)

func (s *server) connect(t *testing.T, hang, timeout time.Duration) target.Target {
	t.Helper()
	options := target.Options{Config: harness.DefaultConfig(), SSH: ssh.Options{Config: s.config, Timeout: timeout}}
	options.Config.Size, options.Config.Repeats, options.Config.Hang = runs, 1, hang
	board, err := target.Open(t.Context(), "ssh:board", options)
	check(t, err)
	t.Cleanup(board.Close)
	return board
}

func run(ctx context.Context, board target.Target, text string) (*target.Result, error) {
	test, err := litmus.Parse("test", []byte(text))
	if err != nil {
		return nil, err
	}
	program, err := test.Resolve()
	if err != nil {
		return nil, err
	}
	ready, err := board.Prepare(program)
	if err != nil {
		return nil, err
	}
	return ready.Run(ctx)
}

func expect(t *testing.T, board target.Target, text string, status harness.Status) {
	t.Helper()
	result, err := run(t.Context(), board, text)
	check(t, err)
	if result.Status != status || status == harness.Done && result.Marked != runs {
		t.Fatalf("got %+v, want %q", result.Result, status)
	}
}

func expectError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want %q", err, words)
	}
}

func TestTestsRunAndMayFault(t *testing.T) {
	s := newServer(t, "")
	board := s.connect(t, 300*time.Millisecond, 0)
	expect(t, board, stores, harness.Done)
	if files, _ := os.ReadDir(s.temporary); len(files) > 0 || s.processes() == 0 {
		t.Errorf("while it serves, the host has %d files and %d processes", len(files), s.processes())
	}
	expect(t, board, wild, harness.BadAccess)
	expect(t, board, endless, harness.Endless)
	expect(t, board, stores, harness.Done)
	_, err := run(t.Context(), board, foreign)
	expectError(t, err, "board is x86_64, and cannot run RISCV tests")
	board.Close()
	s.expectNothingLeft(t)
}

// withShim returns a profile that puts a script in place of a program.
func withShim(t *testing.T, program, script string) string {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"+script), 0o700))
	return "PATH=" + dir + ":$PATH"
}

func TestFoldersThatRunNothing(t *testing.T) {
	s := newServer(t, withShim(t, "chmod", `case $2 in "$TMPDIR"/*) ;; *) exec /bin/chmod "$@";; esac`))
	board := s.connect(t, time.Minute, 0)
	expect(t, board, stores, harness.Done)
	board.Close()
	s.expectNothingLeft(t)

	s = newServer(t, withShim(t, "chmod", ""))
	_, err := run(t.Context(), s.connect(t, time.Minute, 0), stores)
	expectError(t, err, "no folder in which a program can be written and run")
	s.expectNothingLeft(t)
}

// The host claims to be RISC-V, and its chmod makes the image run under QEMU.
func TestOtherArchitectures(t *testing.T) {
	if _, err := exec.LookPath("qemu-riscv64"); err != nil {
		t.Skip("qemu-user is not installed")
	}
	image := filepath.Join(t.TempDir(), "image")
	s := newServer(t, withShim(t, "uname", "echo Linux riscv64")+"\n"+
		withShim(t, "chmod", `mv $2 `+image+`; printf '#!/bin/sh\nexec qemu-riscv64 `+image+`' >$2; /bin/chmod 700 $2 `+image))
	board := s.connect(t, time.Hour, 0)
	expect(t, board, foreign, harness.Done)
	time.AfterFunc(100*time.Millisecond, s.cut)
	_, err := run(t.Context(), board, "RISCV endless\n{}\nP0;\nL: ;\nj L;\nexists (0:x5=0)\n")
	expectError(t, err, "the connection ended early")
	s.expectNothingLeft(t)
}

func TestOtherSystems(t *testing.T) {
	s := newServer(t, withShim(t, "uname", "echo Darwin arm64"))
	_, err := target.Open(t.Context(), "ssh:board", target.Options{SSH: ssh.Options{Config: s.config}})
	expectError(t, err, `unsupported: board is "Darwin arm64"`)
	s.expectNothingLeft(t)
}

func TestDroppedConnection(t *testing.T) {
	s := newServer(t, "")
	board := s.connect(t, time.Hour, 0)
	expect(t, board, stores, harness.Done)
	time.AfterFunc(100*time.Millisecond, s.cut)
	_, err := run(t.Context(), board, endless)
	expectError(t, err, "the connection ended early")
	s.expectNothingLeft(t)

	expect(t, board, stores, harness.Done)
	s.unplug()
	for range 3 {
		_, err = run(t.Context(), board, stores)
		expectError(t, err, "ssh to board")
	}
}

func TestSilentHost(t *testing.T) {
	t.Parallel()
	s := newServer(t, "")
	board := s.connect(t, time.Hour, 10*time.Second)
	expect(t, board, stores, harness.Done)
	s.isFrozen.Store(true)
	_, err := run(t.Context(), board, stores)
	expectError(t, err, "no sign of life")
	s.expectNothingLeft(t)
}

func TestInterruption(t *testing.T) {
	s := newServer(t, "")
	board := s.connect(t, time.Hour, 0)
	expect(t, board, stores, harness.Done)
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	if _, err := run(ctx, board, endless); !errors.Is(err, context.Canceled) {
		t.Fatalf("got error %v", err)
	}
	s.expectNothingLeft(t)
}
