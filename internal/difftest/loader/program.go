package loader

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/port"
)

// The shared memory starts with these fields, which the helper sets.
const (
	fShared port.Field = iota // its address of the shared memory
	fOpen                     // and of some functions of the C library
	fSymbol
	fError
	fCopyText
	fMade // how many of the calls have returned
	fCalls
)

// A call is a function, four arguments and a result. One with no function ends a batch.
const (
	callWords = 6
	resultAt  = 5
	mostCalls = 4096
)

// The rest of the shared memory is the caller's.
const (
	bufferAt   = 256 << 10
	BufferSize = 4 << 20
	sharedSize = bufferAt + BufferSize
)

// The files that the helper starts with.
const (
	socketFile = 3 + iota
	sharedFile
	programFile
)

// program returns the helper. For each byte on its socket it makes a batch of calls, and answers with a byte.
func program(host difftest.Host, interpreter string) ([]byte, error) {
	const readWrite, shareIt, interrupted = 3, 1, -4
	k, d := port.K[int], image.NewDynamic(host.Machine, 8)
	main := d.Label()
	d.Entry(main)
	d.Func(main, "main", func() {
		d.Syscall(host.Dup3, k(2), k(1), k(0)) // libraries explain their failures on stdout
		shared := d.Var(d.Syscall(host.Mmap, k(0), k(sharedSize), k(readWrite), k(shareIt), k(sharedFile), k(0)))
		d.Set(shared.At(fShared), shared)
		for i, name := range []string{"dlopen", "dlsym", "dlerror", "strncpy"} {
			d.Set(shared.At(fOpen+port.Field(i)), d.Import(name))
		}
		word, call := d.Var(d.Block()), d.Var(k(0))
		d.Loop(func(end asm.Label) {
			for _, transfer := range []int{host.Write, host.Read} {
				d.DoWhile(call.Eq(k(interrupted)), func() { d.Set(call, d.Syscall(transfer, k(socketFile), word, k(1))) })
				d.GotoIf(call.Ne(k(1)), end)
			}
			d.Set(call, shared.Plus(fCalls.Offset()))
			d.While(call.At(0).NonZero(), func() {
				first, second := d.Var(call.At(1)), d.Var(call.At(2))
				d.Set(first, d.CallC(call.At(0), first, second, call.At(3), call.At(4)))
				d.Set(call.At(resultAt), first)
				d.Inc(shared.At(fMade), k(1))
				d.Inc(call, k(8*callWords))
			})
		})
		d.Syscall(host.Exit, k(0))
	})
	return d.Program(interpreter, "libdl.so.2", "libc.so.6")
}

// interpreter returns the system's dynamic loader, which its own programs name.
func interpreter() (string, error) {
	for _, path := range []string{"/bin/sh", "/usr/bin/env"} {
		file, err := elf.Open(path)
		if err != nil {
			continue
		}
		defer file.Close()
		for _, p := range file.Progs {
			if p.Type == elf.PT_INTERP {
				name, err := io.ReadAll(p.Open())
				return strings.TrimRight(string(name), "\x00"), err
			}
		}
	}
	return "", errors.New("this system has no dynamic loader, so it cannot load a library")
}

func programPath() string { return fmt.Sprint("/proc/self/fd/", programFile) }
