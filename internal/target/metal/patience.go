package metal

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/concord-verify/concord/internal/bare"
	"github.com/concord-verify/concord/internal/target/platform"
)

const (
	// bootPatience is how long a simulator may take to start, unless the user says.
	bootPatience = time.Minute
	// dumpPatience is how long it may take over an image that gives no sign of life.
	dumpPatience = 10 * time.Minute
	// hangTicks is how long a lean image must have been silent before that is
	// called a hang. It gives signs of life about eight times as often.
	hangTicks = 1 << 20
	// mostStretch is how many times its usual patience a slow device can get.
	mostStretch = 30
)

// noteRate measures the device's speed. A short span holds mostly the
// simulator's start, so it can only show that the device is faster than was known.
func (s *simulation) noteRate() {
	if rate := float64(s.Ticks) / time.Since(s.started).Seconds(); rate > s.rate || s.Ticks > hangTicks/8 {
		s.rate = rate
	}
}

// hangTime returns how long the device takes for hangTicks, or 0 if that does not matter or it has no clock.
func (s *simulation) hangTime() time.Duration {
	if s.rate == 0 || !s.board.Lean() || s.Ended || s.Trouble != nil {
		return 0
	}
	return time.Duration(hangTicks / s.rate * float64(time.Second))
}

// patience returns how long the image may be silent now.
func (s *simulation) patience() time.Duration {
	given := s.Options.Patience
	switch {
	case s.board.Console.Kind == bare.Dump:
		return cmp.Or(given, dumpPatience)
	case s.Frames < 2:
		return cmp.Or(given, bootPatience)
	}
	usual := cmp.Or(given, 3*s.hang)
	return max(usual, min(s.hangTime(), mostStretch*usual))
}

// silence says what it means that nothing has come. A slow device is not a hung one.
func (s *simulation) silence(waited time.Duration) error {
	switch waited = waited.Round(time.Millisecond); {
	case s.board.Console.Kind == bare.Dump:
		return fmt.Errorf("%s has not ended in %s (see -patience)%s", s.name, waited, s.quote())
	case s.Frames < 2 || s.Trouble != nil:
		return fmt.Errorf("%s, after %s (see -patience): %w%s", s.name, waited, s.Whole(), s.quote())
	case s.hangTime() > s.patience():
		return fmt.Errorf("%s has been silent for %s, and is too slow for that to prove a hang (see -patience)%s", s.name, waited, s.quote())
	}
	return &platform.Failure{Kind: platform.Hang, Cause: "no run ends"}
}

// A watchedPipe fails a read once it has waited for so long since the last
// reset. It waits in parts, so that time for which we were suspended counts little.
type watchedPipe struct {
	*os.File
	patience time.Duration
	parts    int // that are left
}

const waitParts = 4

func (w *watchedPipe) reset() {
	w.parts = waitParts
	_ = w.SetReadDeadline(time.Now().Add(w.patience / waitParts))
}

func (w *watchedPipe) Read(data []byte) (int, error) {
	for {
		n, err := w.File.Read(data)
		if !errors.Is(err, os.ErrDeadlineExceeded) || w.parts == 1 {
			return n, err
		}
		w.parts--
		_ = w.SetReadDeadline(time.Now().Add(w.patience / waitParts))
	}
}
