package gem5

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/concord-verify/concord/internal/proc"
)

// A setup is the first request to driver.py.
type setup struct {
	// Command is the script and its arguments, in which {image} stands for the image.
	Command  []string `json:"command"`
	Settings []string `json:"settings"`
	// Folder holds ISA.elf for each of ISAs. The first that gem5 has is used.
	Folder string   `json:"folder"`
	ISAs   []string `json:"isas"`
	// Cores is the most that the image can use.
	Cores int `json:"cores"`
	// Its memory must be contiguous, from a physical address that is a multiple of Alignment.
	Address   int `json:"address"`
	Size      int `json:"size"`
	Alignment int `json:"alignment"`
	Patience  int `json:"patience"`
}

// A greeting is the reply to the setup.
type greeting struct {
	ISA   string `json:"isa"`
	Cores int    `json:"cores"`
}

// A request has some modules run.
type request struct {
	Jobs []job `json:"jobs"`
	// Keep runs them in gem5 itself and not in forks, so later ones start where they end.
	Keep bool `json:"keep"`
}

type job struct {
	Module []byte `json:"module"`
	// Patience is how many cycles may pass with no sign of progress.
	Patience int `json:"patience"`
}

// A reply has a result for each job of a request.
type reply struct {
	Results []*result `json:"results"`
}

type result struct {
	Output   []byte            `json:"output"`
	Cycles   uint64            `json:"cycles"`
	Coverage map[string]uint64 `json:"coverage"`
	// Hung is set if the patience ran out.
	Hung bool `json:"hung"`
	// Died is set if the fork did, by Signal unless that is 0, after saying Messages.
	Died     bool   `json:"died"`
	Signal   int    `json:"signal"`
	Messages string `json:"messages"`
}

// A process is gem5 with driver.py in charge.
type process struct {
	*proc.Child
	socket  *os.File
	log     *os.File
	replies *json.Decoder
	timeout time.Duration
}

func startProcess(cmd *exec.Cmd, logPath string, timeout time.Duration) (*process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := proc.SocketPair()
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	cmd.Stdout, cmd.ExtraFiles = log, []*os.File{theirs}
	child, err := proc.Start(context.Background(), cmd)
	if err != nil {
		return nil, errors.Join(err, ours.Close(), log.Close())
	}
	return &process{child, ours, log, json.NewDecoder(&proc.Watched{Stream: ours, Patience: timeout}), timeout}, nil
}

// exchange sends a request and reads its reply. After an error the process is of no more use.
func exchange[Request, Reply any](ctx context.Context, p *process, request Request, reply *Reply) error {
	defer context.AfterFunc(ctx, p.close)()
	_ = p.socket.SetWriteDeadline(time.Now().Add(p.timeout))
	err := json.NewEncoder(p.socket).Encode(request)
	if err == nil {
		err = p.replies.Decode(reply)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, proc.ErrSilent):
		err = fmt.Errorf("it seems to hang: no sign of life for %s (see -gem5-timeout)", p.timeout)
	case errors.Is(err, io.EOF):
		err = errors.New("it has stopped answering")
	}
	err = p.Explain(err)
	if words := lastWords(p.endOfLog()); words != "" {
		err = fmt.Errorf("%w; its last words: %.500s", err, words)
	}
	return err
}

func (p *process) endOfLog() string {
	end := make([]byte, 16<<10)
	size, _ := p.log.Seek(0, io.SeekCurrent)
	n, _ := p.log.ReadAt(end, max(0, size-int64(len(end))))
	return string(end[:n])
}

func (p *process) close() {
	p.Kill()
	p.socket.Close()
	p.log.Close()
}
