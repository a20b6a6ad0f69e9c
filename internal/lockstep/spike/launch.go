package spike

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// Where Spike's own ROM is, and a page that leads from there to the image as our ROM would.
const (
	resetVector = 0x1000
	stubBase    = 0x20000
	stubSize    = 2 * rv.PageSize
)

const nop = 0x00000013

// prepare makes the image and the memory map that give Spike the shadow's machine.
func (c *core) prepare(b *board.Board) error {
	if len(b.Loaded) == 0 || !b.Map.RAM.Contains(b.Hart.PC, 1) {
		return errors.New("unsupported: Spike starts only at an image's entry in RAM, not in a snapshot or in flash")
	}
	// The nops fill the buffer of Spike's log, which shows that it has started.
	stub := slices.Repeat(binary.LittleEndian.AppendUint32(nil, nop), 256)
	entry := uint64(stubBase)
	var segments []board.Segment
	add := func(base uint64, data []byte) {
		segments = append(segments, board.Segment{Range: board.Range{Base: base, Size: uint64(len(data))}, Data: data})
	}
	rom, hasROM := b.Map.Find(board.BootROM)
	for address, data := range lockstep.Contents(b) {
		if hasROM && address == rom.Base {
			stub = append(stub, data...)
		} else {
			add(address, data)
		}
	}
	if !hasROM {
		const auipcT0, loadT0, jumpT0 = 0x00000297, 0x01028283, 0x00028067
		stub, _ = binary.Append(stub, binary.LittleEndian, []uint32{auipcT0, loadT0 | uint32(b.XLEN()/32+1)<<12, jumpT0, nop})
		stub = binary.LittleEndian.AppendUint64(stub, b.Hart.PC)
	}
	add(stubBase, stub)
	var toHost, fromHost uint64
	if b.HTIF != nil {
		toHost, fromHost = b.HTIF.ToHost, cmp.Or(b.HTIF.FromHost, stubBase+rv.PageSize)
	}
	c.image = newExecutable(b.XLEN(), entry, segments, toHost, fromHost)

	// The devices that Spike lacks become memory, so that no access to them faults.
	c.memory = fmt.Sprintf("-m%#x:%#x,%#x:%#x", b.Map.RAM.Base, b.Map.RAM.Size, stubBase, stubSize)
	for _, p := range b.Map.Devices {
		if !slices.Contains([]board.Kind{board.BootROM, board.CLINT, board.PLIC, board.UART16550}, p.Kind) {
			base := p.Base &^ (rv.PageSize - 1)
			c.memory += fmt.Sprintf(",%#x:%#x", base, (p.Base+p.Size-base+rv.PageSize-1)&^(rv.PageSize-1))
		}
	}
	return nil
}

// launch starts Spike, in place of one that may be running.
func (c *core) launch() error {
	c.Close()
	config := c.shadow.Hart.Config()
	isa := c.spec.ISA.String()
	if !config.MisalignedTraps {
		isa += "_zicclsm"
	}
	for _, arg := range c.spec.Args {
		if own, ok := strings.CutPrefix(arg, "--isa="); ok && len(own) > len("rv64") {
			isa = own
		}
	}
	args := []string{
		"--isa=" + isa, "--priv=" + config.Modes, c.memory, fmt.Sprint("--pmpregions=", config.PMPEntries),
		"--dtb=/proc/self/fd/4", "--log-commits", "--log=/proc/self/fd/5",
	}
	if c.verbose {
		args = append(args, "-l")
	}
	cmd := exec.Command(c.program, slices.Concat(args, c.spec.Args, []string{"/proc/self/fd/3"})...)
	for _, data := range [][]byte{c.image.bytes, c.shadow.Describe(isa)} {
		file, err := proc.MemoryFile(0)
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err := file.Write(data); err != nil {
			return err
		}
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	keys, keyboard, err := os.Pipe()
	if err != nil {
		return err
	}
	defer keys.Close()
	tap, log, err := proc.NewTap()
	if err != nil {
		return errors.Join(err, keyboard.Close())
	}
	tap.Resize(1 << 20)
	cmd.Stdin, cmd.ExtraFiles = keys, append(cmd.ExtraFiles, log)
	child, err := proc.Start(c.ctx, cmd)
	c.process = &process{Child: child, tap: tap, keyboard: keyboard, core: c}
	c.log = newLogReader("Spike's log", c.process, config.ISA.XLEN)
	return err
}
