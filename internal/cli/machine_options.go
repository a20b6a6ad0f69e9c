package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// machineSettings holds the flags that emu and diff share: the machine, and how far it runs.
type machineSettings struct {
	board.Spec
	snapshot string
	limit    int // of instructions; 0 for none
	until    string
	cues     []board.Cue
	save     string
	json     bool
}

func (s *machineSettings) options() []option {
	return []option{
		{"isa", "ISA", "the hart, such as rv32imac (default: every extension, as wide as the image)", setISA(&s.Hart.ISA)},
		{"board", "BOARD", "a file, or one of " + strings.Join(board.Names(), ", ") + " (default virt)", setText(&s.Board)},
		{"m memory", "SIZE", "the size of the RAM, such as 256M; a plain number is in MiB", s.setRAMSize},
		{"kernel", "FILE", "load the next stage after the image", setText(&s.Kernel)},
		{"initrd", "FILE", "load an initial RAM disk", setText(&s.Initrd)},
		{"append", "TEXT", "the kernel's command line", setText(&s.Append)},
		{"dtb", "FILE", "pass this device tree in place of the board's", setText(&s.Tree)},
		{"disk", "FILE", "attach a raw image as a virtio disk; the file is never written", setText(&s.Disk)},
		{"flash flash-image", "FILE", "load the flash, and start there", setText(&s.Flash)},
		{"e elf", "FILE", "take symbols from an ELF file", appendText(&s.Symbols)},
		{"load", "FILE", "resume a snapshot, in place of an image", setText(&s.snapshot)},
		{"fault", "NAME[@N]", "plant a fault in the built-in core, after N instructions", func(text string) (err error) {
			s.Hart.Fault, err = rv.ParseFault(text)
			return err
		}},
		{"no-jit", "", "interpret", setBool(&s.Hart.Interpret)},
	}
}

func (s *machineSettings) runOptions() []option {
	return []option{
		{"I max-instr", "N", "stop after N instructions", setCount(&s.limit, 1, math.MaxInt)},
		{"until", "TEXT", "stop when the guest prints TEXT, after any -send", setText(&s.until)},
		{"expect", "TEXT", "wait for the guest to print TEXT before the next -send", func(text string) error {
			s.cues = append(s.cues, board.Cue{Expect: text})
			return nil
		}},
		{"send", "LINE", "type a line to the guest", func(text string) error {
			s.cues = append(s.cues, board.Cue{Send: text + "\n"})
			return nil
		}},
		{"save", "FILE", "write a snapshot when the run stops, or just before its mismatch", setText(&s.save)},
		{"json", "", "print the guest's lines and the result as JSON", setBool(&s.json)},
		{"p port", "N", "", setCount(new(int), 0, 65535)}, // NEMU's scripts give that of its reference
	}
}

func setISA(isa *riscv.ISA) func(string) error {
	return func(text string) error { return isa.UnmarshalText([]byte(text)) }
}

func (s *machineSettings) setRAMSize(text string) (err error) {
	if strings.Trim(text, "0123456789") == "" {
		text += "M"
	}
	if s.RAMSize, err = board.ParseNumber(text); err != nil || s.RAMSize == 0 {
		return errors.New("expected a size such as 256M or 2G")
	}
	return nil
}

// takeImage takes the arguments of the command.
func (s *machineSettings) takeImage(args []string) error {
	switch {
	case s.snapshot != "":
		if len(args) > 0 || s.Hart.ISA.XLEN != 0 || s.RAMSize != 0 || s.Board+s.Kernel+s.Initrd+s.Append+s.Tree+s.Disk+s.Flash != "" {
			return errors.New("a snapshot holds the whole machine, so -load takes no image and no flag that describes one")
		}
		return nil
	case len(args) == 0 && s.Kernel != "":
		return errors.New("-kernel needs firmware as the image, such as OpenSBI's fw_dynamic.bin; give a bare program as the image itself")
	case len(args) != 1:
		return errors.New("expected one image: an ELF file or a raw binary")
	}
	s.Image = args[0]
	return nil
}

// newBoard builds the machine, after takeImage.
func (s *machineSettings) newBoard() (b *board.Board, err error) {
	if s.snapshot != "" {
		b, err = board.Load(s.snapshot, s.Spec)
	} else {
		b, err = board.New(s.Spec)
	}
	if err == nil {
		b.Console.Script(s.cues, s.until)
	}
	return b, err
}

// checkSave refuses a bad path for the snapshot before it costs a long run. It may be that of -load.
func (s *machineSettings) checkSave(moreInputs ...string) error {
	if s.save == "" {
		return nil
	}
	inputs := slices.DeleteFunc(s.inputs(), func(path string) bool { return path == s.snapshot })
	if err := outfile.Spare(s.save, append(inputs, moreInputs...)); err != nil {
		return err
	}
	draft, err := outfile.NewDraft(s.save)
	if err == nil {
		draft.Discard()
	}
	return err
}

func didNotPrint(text string) error { return fmt.Errorf("the guest did not print %q", text) }

// inputs returns the paths of the files that the machine is made from.
func (s *machineSettings) inputs() []string {
	return append([]string{s.Image, s.Board, s.Kernel, s.Initrd, s.Tree, s.Disk, s.Flash, s.snapshot}, s.Symbols...)
}
