// Package loader calls the functions of a shared library from a static program.
//
// It generates a helper of a few hundred bytes, which the system's dynamic
// loader runs from memory. The helper makes calls in batches, from a list in
// shared memory. A library that crashes or hangs takes only the helper with it.
package loader

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
	"unsafe"

	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/textfile"
)

// A Library is loaded in a process of its own.
type Library struct {
	name   string
	child  *proc.Child
	socket proc.Watched
	shared []byte
	words  []uint64
	handle uint64
	calls  int
	err    error // once the helper has failed, nothing more is called
}

// A Function is the address of one, or 0.
type Function uint64

// Open loads a library. Its process ends with the context, or with Close.
func Open(ctx context.Context, path string, patience time.Duration) (*Library, error) {
	const resolveLazily, longestPath = 1, 4096
	whole, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	} else if _, err := os.Stat(path); err != nil {
		return nil, textfile.PathError(path, err)
	}
	l := &Library{name: filepath.Base(path), socket: proc.Watched{Patience: patience}}
	if err = l.start(ctx); err == nil {
		l.handle, err = l.callNow(Function(l.words[fOpen]), l.text(whole), resolveLazily)
	}
	if err == nil && l.handle == 0 {
		message, _ := l.callNow(Function(l.words[fError]))
		_, err = l.callNow(Function(l.words[fCopyText]), l.Address(0), message, longestPath)
		text, _, _ := bytes.Cut(l.Buffer()[:longestPath], []byte{0})
		err = cmp.Or(err, fmt.Errorf("cannot load %s", text))
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Library) start(ctx context.Context) error {
	host, err := difftest.ThisHost()
	if err != nil {
		return err
	}
	loader, err := interpreter()
	if err != nil {
		return err
	}
	code, err := program(host, loader)
	if err != nil {
		return err
	}
	shared, err1 := proc.MemoryFile(sharedSize)
	helper, err2 := proc.MemoryFile(0)
	ours, theirs, err3 := proc.SocketPair()
	if err = errors.Join(err1, err2, err3); err != nil {
		return err
	}
	l.socket.Stream = ours
	if _, err = helper.Write(code); err != nil {
		return err
	}
	if l.shared, err = proc.Share(shared, sharedSize); err != nil {
		return err
	}
	l.words = unsafe.Slice((*uint64)(unsafe.Pointer(&l.shared[0])), bufferAt/8)
	cmd := &exec.Cmd{Path: programPath(), Args: []string{"concord-loader"}, ExtraFiles: []*os.File{theirs, shared, helper}}
	child, err := proc.Start(ctx, cmd)
	if err != nil {
		return fmt.Errorf("cannot start the helper that loads %s: %w", l.name, err)
	}
	l.child, cmd.Path = child, l.name // for its messages
	l.await()
	return l.err
}

func (l *Library) await() {
	var answer [1]byte
	if _, err := l.socket.Read(answer[:]); err != nil {
		l.err = l.child.Explain(err)
	}
}

// Close ends the process.
func (l *Library) Close() {
	if l.child != nil {
		l.child.Kill()
	}
	if l.socket.Stream != nil {
		l.socket.Close()
	}
	if l.shared != nil {
		proc.Unshare(l.shared)
	}
	*l = Library{err: os.ErrClosed}
}

// Buffer returns memory that the library can read and write.
func (l *Library) Buffer() []byte { return l.shared[bufferAt:] }

// Address returns the library's address of an offset in the Buffer.
func (l *Library) Address(offset int) uint64 { return l.words[fShared] + bufferAt + uint64(offset) }

// text puts a C string at the start of the buffer.
func (l *Library) text(s string) uint64 {
	copy(l.Buffer(), s+"\x00")
	return l.Address(0)
}

// Find returns a function of the library. It uses the start of the Buffer.
func (l *Library) Find(name string) (Function, error) {
	address, err := l.callNow(Function(l.words[fSymbol]), l.handle, l.text(name))
	return Function(address), err
}

// Call adds a call of up to four arguments to the batch.
func (l *Library) Call(f Function, args ...uint64) {
	if l.calls == mostCalls {
		_, _ = l.Run() // the next Run reports a failure
	}
	call := l.words[int(fCalls)+callWords*l.calls:][:callWords]
	clear(call)
	call[0] = uint64(f)
	copy(call[1:resultAt], args)
	l.calls++
}

// Run makes the calls of the batch. With an error, it tells how many of them returned.
func (l *Library) Run() (made int, err error) {
	calls := l.calls
	if l.calls = 0; l.err != nil || calls == 0 {
		return 0, l.err
	}
	l.words[int(fCalls)+callWords*calls], l.words[fMade] = 0, 0
	_, _ = l.socket.Write([]byte{0}) // if the helper has gone, so has its answer
	l.await()
	return int(min(l.words[fMade], uint64(calls))), l.err
}

// Pending returns the number of calls in the batch.
func (l *Library) Pending() int { return l.calls }

func (l *Library) callNow(f Function, args ...uint64) (uint64, error) {
	l.Call(f, args...)
	result := &l.words[int(fCalls)+callWords*(l.calls-1)+resultAt]
	_, err := l.Run()
	return *result, err
}
