package metal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/concord-verify/concord/internal/bare"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/target/platform"
)

// longestLine is above the line that a bench makes of the largest report.
const longestLine = 64 << 20

// dumpFile is the placeholder for the file to which a simulator saves a dump.
const dumpFile = "{dump}"

func placeholder(format bare.Format) string { return "{" + string(format) + "}" }

var formats = []bare.Format{bare.ELF, bare.Raw, bare.Hex}

func mentions(words []string, placeholder string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, placeholder) })
}

// A simulation is one run of a simulator.
type simulation struct {
	*bare.Transcript
	*Platform
	board *bare.Board
	child *proc.Child
	name  string
	// hang is how long a test of a device at full speed may go without progress.
	hang    time.Duration
	started time.Time
	// chatter holds the last lines that are the simulator's own, and alarm the first that tells of a failure.
	chatter []string
	alarm   *platform.Failure
}

// simulate runs an image until it has ended, and fills in its transcript.
func (p *Platform) simulate(ctx context.Context, board *bare.Board, image *bare.Image, t *bare.Transcript, config harness.Config) error {
	words, err := p.simulator.command(board)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "concord-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	dump := filepath.Join(folder, "dump")
	paths := []string{dumpFile, dump}
	for _, format := range formats {
		if !mentions(words, placeholder(format)) {
			continue
		}
		path := filepath.Join(folder, "image."+string(format))
		file, err := image.File(format)
		if err = errors.Join(err, os.WriteFile(path, file, 0o600)); err != nil {
			return err
		}
		paths = append(paths, placeholder(format), path)
	}
	cmd := exec.Command(words[0])
	for _, word := range words[1:] {
		cmd.Args = append(cmd.Args, strings.NewReplacer(paths...).Replace(word))
	}

	s := &simulation{Transcript: t, Platform: p, board: board, name: filepath.Base(words[0]), hang: config.Hang, started: time.Now()}
	err = s.run(ctx, cmd)
	if board.Console.Kind == bare.Dump && ctx.Err() == nil {
		// Whatever has happened, the results before it are kept.
		data, unread := os.ReadFile(dump)
		if unread == nil {
			unread = t.AddDump(data)
		}
		if err == nil && unread != nil {
			return fmt.Errorf("%s left no dump that can be used: %w%s", s.name, unread, s.quote())
		}
	}
	if err == nil && !t.Ended {
		return fmt.Errorf("%s has ended: %w%s", s.name, t.Whole(), s.quote())
	}
	return cmp.Or(ctx.Err(), err)
}

// run returns nil if the simulator ends well, or is stopped after the image has ended.
func (s *simulation) run(ctx context.Context, cmd *exec.Cmd) error {
	output, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	cmd.Stdout = theirs
	s.child, err = proc.Start(ctx, cmd)
	if theirs.Close(); err != nil {
		return err
	}
	defer s.child.Kill()

	silent, err := s.listen(output)
	switch {
	case s.Fault != nil:
		return &platform.Failure{Kind: s.Fault.Kind, Cause: s.Fault.Cause}
	case s.alarm != nil && (err != nil || !s.Ended && s.board.Console.Kind != bare.Dump):
		return s.alarm
	case err != nil:
		return fmt.Errorf("%s: %w%s", s.name, err, s.quote())
	case s.Ended && (silent > 0 || !s.board.Ends()):
		return nil
	case silent > 0:
		return s.silence(silent)
	}
	select {
	case <-s.child.Done():
	case <-time.After(s.patience()):
		return fmt.Errorf("%s has closed its output and does not end%s", s.name, s.quote())
	}
	if outcome := s.child.Outcome(); !outcome.Success() {
		for line := range strings.Lines(s.child.Messages()) {
			s.noteAlarm(line)
		}
		if s.alarm != nil {
			return s.alarm
		}
		return fmt.Errorf("%s failed (%s)%s", s.name, outcome, s.quote())
	}
	return nil
}

// listen reads lines until there are no more to be had. If none that shows
// progress comes, it returns how long it has waited.
func (s *simulation) listen(output *os.File) (silent time.Duration, err error) {
	watch := &watchedPipe{File: output, patience: s.patience()}
	watch.reset()
	lines := bufio.NewScanner(watch)
	lines.Buffer(make([]byte, 64<<10), longestLine)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		return bufio.ScanLines(data, false) // a line with no end may be cut anywhere
	})
	for s.Fault == nil && (!s.Ended || s.board.Ends()) && lines.Scan() {
		frames, wasEnded := s.Frames, s.Ended
		isChatter, err := s.AddLine(lines.Bytes())
		switch {
		case err != nil:
			return 0, err
		case isChatter:
			const kept = 4
			s.chatter = append(s.chatter[max(0, len(s.chatter)-kept+1):], fmt.Sprintf("%.200s", lines.Bytes()))
			if s.noteAlarm(s.chatter[len(s.chatter)-1]); s.alarm != nil && frames > 0 && !wasEnded {
				return 0, nil // many assertions do not end a simulation
			}
		case s.Frames > frames:
			s.alarm = nil // it was part of a banner
			s.noteRate()
			fallthrough
		case !wasEnded && s.InFrame():
			watch.patience = s.patience()
			watch.reset()
		}
	}
	if errors.Is(lines.Err(), os.ErrDeadlineExceeded) {
		return watch.patience, nil
	}
	return 0, lines.Err()
}

// alarms finds a failed assertion or a panic in the words of a simulator.
var alarms = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bassert(?:ion)?\b.*\b(?:fail|error|violat)|started at \S+ failed at|(\bpanic\b)`)
})

func (s *simulation) noteAlarm(line string) {
	if s.alarm != nil {
		return
	}
	if match := alarms().FindStringSubmatch(line); match != nil {
		s.alarm = &platform.Failure{Kind: platform.Assertion, Cause: strings.ToValidUTF8(strings.TrimSpace(line), "?")}
		if match[1] != "" {
			s.alarm.Kind = platform.Panic
		}
	}
}

// quote returns the simulator's last words, to end a message with.
func (s *simulation) quote() string {
	text := strings.TrimSpace(strings.Join(s.chatter, "\n") + "\n" + s.child.Messages())
	if text == "" {
		return ""
	}
	return "; it said:\n    " + strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\n", "\n    ")
}
