package ssh

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/concord-verify/concord/internal/proc"
)

//go:embed serve.sh
var serveScript string

// greet is the remote command, in words that any login shell passes on. After
// the token it prints the system, the machine and the number of cores.
const greet = `exec sh -c 'echo %s $(uname -s -m) $(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN 2>/dev/null || grep -c ^processor /proc/cpuinfo); exec sh'`

// A session is one connection: first to a shell, and then to the image that it starts.
type session struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
	pipe   *os.File // under output
	// token marks our lines among those of banners and profiles.
	token     string
	timeout   time.Duration
	isServing bool
	messages  messages
	ended     chan struct{}
}

// connect starts ssh, whose arguments lack only the remote command.
func connect(program string, arguments []string, timeout time.Duration) (_ *session, err error) {
	s := &session{token: "concord-" + rand.Text(), timeout: timeout, ended: make(chan struct{})}
	s.cmd = exec.Command(program, append(slices.Clip(arguments), fmt.Sprintf(greet, s.token))...)
	proc.Tie(s.cmd)
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	s.pipe, s.output = ours, bufio.NewReaderSize(lively{ours, &s.messages.isAlive}, 64<<10)
	s.cmd.Stdout, s.cmd.Stderr, s.cmd.WaitDelay = theirs, &s.messages, time.Second
	if s.input, err = s.cmd.StdinPipe(); err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	go func() {
		_ = s.cmd.Wait() // ProcessState has the outcome
		close(s.ended)
	}()
	return s, nil
}

// await returns the words after the next token.
func (s *session) await() ([]string, error) {
	const mostNoise = 16 << 20
	for noise := 0; noise < mostNoise; {
		line, err := s.output.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		if _, rest, found := bytes.Cut(line, []byte(s.token)); found {
			return strings.Fields(string(rest)), nil
		}
		noise += len(line)
	}
	return nil, errors.New("it prints without end, and runs no shell")
}

// serve has the shell run an executable, which travels as the arguments of printf.
func (s *session) serve(executable []byte) error {
	text := fmt.Appendf(nil, "token=%s\nimage() {\n", s.token)
	for piece := range slices.Chunk(executable, 512) {
		text = append(text, "printf '"...)
		for _, b := range piece {
			text = append(text, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		}
		text = append(text, "' &&\n"...)
	}
	if _, err := s.input.Write(append(text, ":\n}\n"+serveScript...)); err != nil {
		return err
	}
	_, err := s.await()
	s.isServing = err == nil
	return err
}

// do talks to the host, for as long as that shows signs of life and the context lasts.
func (s *session) do(ctx context.Context, talk func() error) error {
	done := make(chan error, 1)
	go func() { done <- talk() }()
	// Time for which we were suspended counts as one tick.
	const ticks = 8
	clock := time.NewTicker(max(s.timeout/ticks, 1))
	defer clock.Stop()
	abandon := func(why error) error {
		_ = s.cmd.Process.Kill()
		_, _ = s.input.Close(), s.pipe.Close()
		<-done
		return why
	}
	for silent := 0; silent <= ticks; silent++ {
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return abandon(ctx.Err())
		case <-clock.C:
			if s.messages.isAlive.Swap(false) {
				silent = 0
			}
		}
	}
	return abandon(fmt.Errorf("no sign of life for %s (see -ssh-timeout)", s.timeout))
}

// close ends the session, and returns the exit status of ssh. The end of its input ends all on the host.
func (s *session) close() int {
	s.input.Close()
	select {
	case <-s.ended:
	case <-time.After(2 * time.Second):
		_ = s.cmd.Process.Kill()
		<-s.ended
	}
	s.pipe.Close()
	return s.cmd.ProcessState.ExitCode()
}

// A lively reader notes that something has come.
type lively struct {
	io.Reader
	isAlive *atomic.Bool
}

func (l lively) Read(data []byte) (int, error) {
	defer l.isAlive.Store(true)
	return l.Reader.Read(data)
}

// messages keeps the end of what ssh and the host say, less the zeros by which the image shows that it lives.
type messages struct {
	sync.Mutex
	text    []byte
	isAlive atomic.Bool
}

func (m *messages) Write(text []byte) (int, error) {
	const most = 400
	m.isAlive.Store(true)
	m.Lock()
	defer m.Unlock()
	m.text = append(m.text, bytes.ReplaceAll(text, []byte{0}, nil)...)
	m.text = m.text[max(0, len(m.text)-most):]
	return len(text), nil
}

// take returns what has been said since it was last called, as one line.
func (m *messages) take() string {
	m.Lock()
	defer m.Unlock()
	text := strings.Join(strings.Fields(strings.ToValidUTF8(string(m.text), "?")), " ")
	m.text = nil
	return text
}
