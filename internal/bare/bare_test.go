package bare

import (
	"bytes"
	"debug/elf"
	"fmt"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/litmus"
)

// parse sets options as the flags would, from words such as ram=0:1M.
func parse(settings string) (o Options, err error) {
	setters := map[string]func(string) error{
		"xlen": o.SetXLEN, "harts": o.SetHarts, "ram": o.SetRAM, "rom": o.SetROM,
		"console": o.SetConsole, "finish": o.SetFinish, "start": o.SetStart,
	}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		if err = setters[name](value); err != nil {
			break
		}
	}
	return o, err
}

// build returns an image whose one test has two threads that do nothing.
func build(t testing.TB, arch litmus.Arch, settings string) *Image {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	options, err := parse(settings)
	must(err)
	board, err := options.Board(arch)
	must(err)
	program, err := (&litmus.Test{Arch: arch, Name: "idle", Threads: make([]litmus.Thread, 2), Cond: &litmus.Prop{Op: litmus.And}}).Resolve()
	must(err)
	module, err := harness.Compile(program, board.Machine, &harness.Options{Lean: true})
	must(err)
	config := harness.Config{Size: 1, Repeats: 1, Avail: harness.NoAvail, Lean: true}
	image, err := board.Build(func(h harness.Host) *asm.Unit { return harness.Served(board.Machine, h, config) }, []harness.Parcel{module.Parcel(config)})
	must(err)
	return image
}

func TestBadBoardsAreRefused(t *testing.T) {
	for _, c := range []struct {
		arch           litmus.Arch
		settings, want string
	}{
		{litmus.X86_64, "", "for RISCV and AArch64"},
		{litmus.RISCV, "xlen=16", "32 or 64"},
		{litmus.RISCV, "harts=0", "a count from 1"},
		{litmus.RISCV, "harts=1,1", "different identifiers"},
		{litmus.RISCV, "ram=0x80000000", "ADDRESS:SIZE"},
		{litmus.RISCV, "ram=0xffffffffffff0000:1M", "ADDRESS:SIZE"},
		{litmus.RISCV, "ram=0:4K", "at least"},
		{litmus.RISCV, "ram=0x1000:1M", "multiple of 16 KiB"},
		{litmus.RISCV, "xlen=32 ram=0xfff00000:2M", "beyond the addresses of riscv32"},
		{litmus.RISCV, "rom=0x80100000:64K", "overlap"},
		{litmus.RISCV, "console=uart:0x1000", "expected 16550"},
		{litmus.RISCV, "console=16550:0x1000:3", "expected 16550"},
		{litmus.RISCV, "console=port:0x1002", "multiple of 4"},
		{litmus.RISCV, "console=dump:0x1000:16", "at least"},
		{litmus.RISCV, "console=dump:0x80800000:64K", "cannot lie in them"},
		{litmus.RISCV, "console=htif rom=0:64K", "needs an address"},
		{litmus.RISCV, "start=hvc", "for AArch64"},
		{litmus.AArch64, "console=htif", "only RISC-V"},
		{litmus.AArch64, "start=spin", "expected hvc"},
		{litmus.AArch64, "start=spin:0xd8,0xe0", "2 addresses for 4 harts"},
	} {
		options, err := parse(c.settings)
		if err == nil {
			_, err = options.Board(c.arch)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.settings, err, c.want)
		}
	}
}

func TestFormatsHoldTheSameBytes(t *testing.T) {
	for _, settings := range []string{"xlen=32 console=htif", "console=htif ram=0x1000000000:2M"} {
		image := build(t, litmus.RISCV, settings)
		data, _ := image.File(ELF)
		file, err := elf.NewFile(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		segment, loaded := file.Progs[0], make([]byte, len(image.Bytes))
		if _, err := segment.ReadAt(loaded, 0); err != nil || !bytes.Equal(loaded, image.Bytes) || segment.Paddr != image.Address || file.Entry != image.Address {
			t.Errorf("%s: the ELF file loads %+v (%v)", settings, segment.ProgHeader, err)
		}
		symbols, err := file.Symbols()
		var got string
		for _, s := range symbols {
			if s.Name != "concord_exit" {
				got += fmt.Sprintf("%s+%#x ", s.Name, s.Value-image.Address)
			}
		}
		if want := "_start+0x0 tohost+0x1000 fromhost+0x1040 "; got != want || err != nil {
			t.Errorf("%s: the symbols are %s (%v)", settings, got, err)
		}
		for _, width := range []int{1, 4, 16} {
			if back := fromHex(image.Hex(width)); !bytes.HasPrefix(back, image.Bytes) || len(back) >= len(image.Bytes)+width {
				t.Errorf("%s: hex of width %d differs", settings, width)
			}
		}
		if first := fmt.Sprintf("%02x%02x%02x%02x\n", loaded[3], loaded[2], loaded[1], loaded[0]); !bytes.HasPrefix(image.Hex(4), []byte(first)) {
			t.Errorf("%s: hex does not start with %s", settings, first)
		}
	}
}
