package monitor

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"golang.org/x/term"

	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/textfile"
)

const (
	ctrlA = 0x01
	ctrlC = 0x03
)

// A Keyboard is the one reader of standard input, which the monitor and the guest share.
type Keyboard struct {
	file      *os.File
	keys      chan []byte // closed at the end of the input
	terminal  bool
	interrupt atomic.Pointer[context.CancelFunc] // what Ctrl-C does while the guest has the terminal
}

// NewKeyboard starts to read a file. It leaves alone the terminal of a background job.
// What a regular file holds is there from the start, so that a run that reads it repeats.
func NewKeyboard(file *os.File) *Keyboard {
	k := &Keyboard{file: file, keys: make(chan []byte, 256), terminal: term.IsTerminal(int(file.Fd()))}
	switch info, err := file.Stat(); {
	case err != nil || k.terminal && !inForeground(file):
		k.terminal = false
		close(k.keys)
	case info.Mode().IsRegular() && info.Size() <= textfile.MaxSize:
		text, _ := io.ReadAll(file) // an error ends the input
		k.keys <- text
		close(k.keys)
	default:
		go k.read()
	}
	return k
}

// IsTerminal reports whether a person types the input.
func (k *Keyboard) IsTerminal() bool { return k.terminal }

func (k *Keyboard) read() {
	defer close(k.keys)
	var escaped bool
	buffer := make([]byte, 4096)
	for {
		n, err := k.file.Read(buffer)
		if interrupt := k.interrupt.Load(); interrupt != nil {
			// Keys that the guest leaves unread are dropped, so that Ctrl-C always gets through.
			select {
			case k.keys <- unescape(buffer[:n], &escaped, *interrupt):
			default:
			}
		} else if n > 0 {
			k.keys <- bytes.Clone(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

// unescape acts on Ctrl-C, and turns Ctrl-A and a letter into that letter's control key.
func unescape(typed []byte, escaped *bool, interrupt func()) (keys []byte) {
	for _, key := range typed {
		switch {
		case *escaped:
			keys, *escaped = append(keys, key&0x1f), false
		case key == ctrlA:
			*escaped = true
		case key == ctrlC:
			interrupt()
		default:
			keys = append(keys, key)
		}
	}
	return keys
}

// Lend gives a guest each key as it is typed, with no echo, until release is
// called. Meanwhile Ctrl-C ends the context that it returns.
func (k *Keyboard) Lend(ctx context.Context, guest *board.Console) (_ context.Context, release func()) {
	// A closed pipe must not end the program before the terminal is restored.
	ctx, cancel := signal.NotifyContext(ctx, syscall.SIGPIPE)
	restore := func() {}
	if guest.Keys = k.keys; k.terminal {
		restore = passKeys(k.file)
		k.interrupt.Store(&cancel)
	}
	return ctx, func() {
		guest.Keys = nil
		k.interrupt.Store(nil)
		restore()
		cancel()
	}
}

// A keyReader reads a keyboard until a context ends.
type keyReader struct {
	ctx    context.Context
	keys   <-chan []byte
	unread []byte
}

func (r *keyReader) Read(data []byte) (int, error) {
	for len(r.unread) == 0 {
		select {
		case keys, open := <-r.keys:
			if r.unread = keys; !open {
				return 0, io.EOF
			}
		case <-r.ctx.Done():
			return 0, r.ctx.Err()
		}
	}
	n := copy(data, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
