package formal

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/rvfi"
	"github.com/concord-verify/concord/internal/shell"
)

// Bench starts a simulation for each run, and reads the records that it writes.
var Bench = &lockstep.Kind{Name: "bench", Arg: "COMMAND", Role: lockstep.MustLead, TakesArgs: true, Open: openBench}

// The words of a command that stand for the image, and the files that a bench starts with.
const (
	rawWord, hexWord       = "{image}", "{hex}"
	recordsPath, imagePath = "/dev/fd/3", "/dev/fd/4"
)

// A bench must give these, as what is compared is said before it starts.
const benchSignals = rvfi.NextPCs | rvfi.Traps | rvfi.Accesses

type bench struct {
	converter
	ctx     context.Context
	spec    lockstep.Spec
	command []string
	hex     bool
	child   *proc.Child
	records *os.File
}

func openBench(ctx context.Context, spec lockstep.Spec) (lockstep.Core, error) {
	b := &bench{ctx: ctx, spec: spec, command: []string{spec.Arg}}
	if _, err := os.Stat(spec.Arg); err != nil { // else it is a path, even with spaces
		if b.command, err = shell.Split(spec.Arg); err != nil {
			return nil, fmt.Errorf("bench:%s: %w", spec.Arg, err)
		}
	}
	if len(b.command) == 0 {
		return nil, errors.New("expected bench:COMMAND")
	}
	b.command = append(b.command, spec.Args...)
	if _, err := exec.LookPath(b.command[0]); err != nil {
		return nil, fmt.Errorf("cannot run the bench: %w", err)
	}
	has := func(word string) bool {
		return slices.ContainsFunc(b.command, func(arg string) bool { return strings.Contains(arg, word) })
	}
	if b.hex = has(hexWord); b.hex && has(rawWord) {
		return nil, fmt.Errorf("a bench takes %s or %s, not both", rawWord, hexWord)
	} else if !b.hex && !has(rawWord) {
		b.command = append(b.command, "+image="+rawWord)
	}
	for i, arg := range b.command {
		b.command[i] = strings.NewReplacer(rawWord, imagePath, hexWord, imagePath).Replace(arg)
	}
	return b, nil
}

func (b *bench) name() string { return filepath.Base(b.command[0]) }

func (b *bench) Traits() lockstep.Traits { return traits(b.name(), fieldsOf(benchSignals)) }

func (b *bench) Start(shadow *board.Board) error {
	b.Close()
	image, err := b.image(shadow)
	if err != nil {
		return err
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return errors.Join(err, image.Close())
	}
	cmd := exec.Command(b.command[0], b.command[1:]...)
	cmd.Env, cmd.ExtraFiles = append(os.Environ(), rvfi.Variable+"="+recordsPath), []*os.File{theirs, image}
	child, err := proc.Start(b.ctx, cmd)
	if b.records = ours; err != nil {
		return err
	}
	b.child = child
	reader := rvfi.NewReader(b.name()+"'s records", &proc.Watched{Stream: ours, Patience: b.spec.Patience})
	signals, err := reader.Signals()
	if err != nil {
		return child.Explain(fmt.Errorf("no records came to $%s: %w", rvfi.Variable, err))
	} else if missing := benchSignals &^ signals; missing != 0 {
		return fmt.Errorf("the records of %s lack %s", b.name(), missing)
	}
	b.start(reader, signals, shadow)
	return nil
}

// image returns a file with the RAM, from its base to the end of what is loaded.
func (b *bench) image(shadow *board.Board) (*os.File, error) {
	ram, size := shadow.Map.RAM, uint64(0)
	for address, data := range lockstep.Contents(shadow) {
		if address != shadow.Tree && ram.Contains(address, uint64(len(data))) {
			size = max(size, (address-ram.Base+uint64(len(data))+3)&^3)
		}
	}
	file, err := proc.MemoryFile(0)
	if err != nil {
		return nil, err
	}
	bytes, out := shadow.Hart.Memory().Bytes(ram.Base, size), bufio.NewWriter(file)
	if b.hex {
		for word := range slices.Chunk(bytes, 4) {
			fmt.Fprintf(out, "%08x\n", binary.LittleEndian.Uint32(word))
		}
	} else {
		_, _ = out.Write(bytes) // Flush reports a failure
	}
	return file, out.Flush()
}

func (b *bench) Next() (*lockstep.Record, error) {
	r, err := b.converter.Next()
	switch {
	case err == nil || err == io.EOF && b.halted:
	case errors.Is(err, proc.ErrSilent):
		err = b.child.Explain(err)
	default:
		if outcome := b.child.Outcome(); outcome != nil && !outcome.Success() {
			err = cmp.Or(b.ctx.Err(), b.child.Explain(err))
		}
	}
	return r, err
}

func (b *bench) Close() {
	if b.child != nil {
		b.child.Kill()
	}
	if b.records != nil {
		b.records.Close()
	}
	b.child, b.records = nil, nil
}
