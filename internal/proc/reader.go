package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// A Stream is a pipe or a connection.
type Stream interface {
	io.ReadWriteCloser
	SetReadDeadline(time.Time) error
}

// ErrSilent is in the error of a read that waited for too long.
var ErrSilent = errors.New("it seems to hang")

// Silence returns the error for a wait that was in vain.
func Silence(waited time.Duration) error {
	return fmt.Errorf("%w: nothing came for %s (see -timeout)", ErrSilent, waited)
}

// A wait is in parts, so that time for which we were suspended counts little.
const waitParts = 4

// A Watched stream fails a read that waits for too long.
type Watched struct {
	Stream
	Patience time.Duration // 0 waits for ever
}

func (w *Watched) Read(data []byte) (n int, err error) {
	for range waitParts {
		var deadline time.Time
		if w.Patience > 0 {
			deadline = time.Now().Add(w.Patience / waitParts)
		}
		_ = w.SetReadDeadline(deadline) // a plain file takes none, and needs none
		if n, err = w.Stream.Read(data); !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	return 0, Silence(w.Patience)
}
