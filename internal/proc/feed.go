package proc

import (
	"context"
	"os"
	"time"

	"github.com/concord-verify/concord/internal/textfile"
)

// A Feed is what a program that we did not start has written or is writing: a
// file, a named pipe or standard input. Reading it ends with the context. It
// waits for the first bytes for as long as it takes, since a simulator may be
// slow to start, and after that it has only so much patience.
type Feed struct {
	Name string

	ctx      context.Context
	cancel   context.CancelFunc
	patience time.Duration
	full     chan chunk
	rest     chunk
	begun    bool
}

type chunk struct {
	data []byte
	err  error
}

// OpenFeed opens a path, or - for standard input.
func OpenFeed(ctx context.Context, path string, patience time.Duration) (*Feed, error) {
	f := &Feed{Name: path, patience: patience, full: make(chan chunk)}
	if path == "-" {
		f.Name = "standard input"
	} else if _, err := os.Stat(path); err != nil {
		return nil, textfile.PathError(path, err)
	}
	f.ctx, f.cancel = context.WithCancel(ctx)
	go f.pump(path)
	return f, nil
}

// pump does all that may block. It fills one buffer while the other is read.
func (f *Feed) pump(path string) {
	file, err := os.Stdin, error(nil)
	if path != "-" {
		if file, err = os.Open(path); err == nil {
			defer file.Close()
			defer context.AfterFunc(f.ctx, func() { file.Close() })()
		}
	}
	buffers := new([2][256 << 10]byte)
	for i := 0; ; i ^= 1 {
		var n int
		if err == nil {
			n, err = file.Read(buffers[i][:])
		}
		select {
		case f.full <- chunk{buffers[i][:n], err}:
		case <-f.ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (f *Feed) Read(data []byte) (int, error) {
	for waited := 0; len(f.rest.data) == 0; {
		if f.rest.err != nil {
			return 0, f.rest.err
		}
		select {
		case f.rest = <-f.full:
			f.begun = true
		case <-f.ctx.Done():
			return 0, f.ctx.Err()
		case <-time.After(f.patience / waitParts):
			if waited++; f.begun && waited >= waitParts {
				return 0, Silence(f.patience)
			}
		}
	}
	n := copy(data, f.rest.data)
	f.rest.data = f.rest.data[n:]
	return n, nil
}

// Close stops the reading.
func (f *Feed) Close() error {
	f.cancel()
	return nil
}
