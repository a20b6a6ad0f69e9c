package board

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

func TestMapAsPeopleSaveIt(t *testing.T) {
	m, err := ReadMap(writeFile(t, []byte("\ufeff# Mine\r\n\r\nRAM\t0x0 SIZE = 64KiB\r\n  UART16550 0X4000_0000 shift=2 # console\r\nhalt 0x6b ignore=1, 2")))
	if err != nil {
		t.Fatal(err)
	}
	want := &Map{Name: m.Name, Text: m.Text, RAM: Range{0, 64 << 10}, Timebase: 1e7, Clock: 1e8, Halt: Halt{Words: []uint32{0x6b}, Ignore: []uint64{1, 2}},
		Devices: []Placement{{UART16550, Range{0x40000000, 0x100}, 0, 2}}}
	if diff := cmp.Diff(want, m); diff != "" {
		t.Error(diff)
	}
}

var badMaps = map[string]string{
	"":                                   "b: the board has no ram line",
	"ram 0":                              "b:1: the RAM must be whole pages",
	"ram 0 size=65G":                     "at most 64G",
	"ram 0 size=4K\nram 8K size=4K":      "b:2: a board can have only one ram",
	"ram 0 size=8K\nserial 0x1000":       "b:2: 0x1000 to 0x1008 overlaps the RAM",
	"serial 0x1000\nram 0 size=8K":       "b:2: 0x0 to 0x2000 overlaps the serial at 0x1000",
	"uart 0":                             `unknown word "uart"`,
	"clint":                              "clint needs a number",
	"clint 0x2g0":                        `"0x2g0" is not a number`,
	"clint 0 irq=1":                      `clint takes no setting "irq"`,
	"virtio 0 irq=96":                    "the last source is 95",
	"zero 0":                             "zero needs a size",
	"memory 0x10 size=4K":                "whole pages",
	"zero 0xffffffffffffffff size=2":     "past the last address",
	"ram 0 size=4K\nclock 1000":          "faster than the clock",
	"timebase 0":                         "from 1 Hz to 4 GHz",
	"timebase 10M":                       "in plain digits",
	"halt 0x9002 mute=1":                 "of 32 bits",
	"halt 0x73":                          "no instruction",
	"ram 0 size=4K\nvirtio 0x1000 irq=1": "has no plic",
}

func TestBadMapsAreExplained(t *testing.T) {
	for text, want := range badMaps {
		if _, err := ParseMap("b", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func FuzzMap(f *testing.F) {
	for text := range badMaps {
		f.Add(text)
	}
	for _, name := range Names() {
		m, err := ReadMap(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(m.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := ParseMap("b", text); err == nil && m.RAM.Size <= 1<<30 {
			b, err := assemble(m, rv.Config{ISA: riscv.Everything(64), Choices: rv.DefaultChoices(), Interpret: true}, nil)
			if err != nil {
				t.Skip(err)
			}
			b.describe("", Range{})
		}
	})
}

func TestBadImagesAreNamed(t *testing.T) {
	program, err := os.ReadFile(build(t, "ticks"))
	if err != nil {
		t.Fatal(err)
	}
	forArm := string(program[:18]) + "\xb7" + string(program[19:])
	for data, want := range map[string]string{
		"":                                     "the file is empty",
		"li a0, 0\r\n":                         "the file is text",
		"\x1f\x8b\x08\x00":                     "gzip",
		forArm:                                 "the image is for AARCH64, not RISC-V",
		string(program[:100]):                  "cut short",
		string(make([]byte, 0x38)) + "ARM\x64": "for AArch64",
		string(make([]byte, 1<<20+1)):          "outside the memory of the board virt",
		string(make([]byte, 2<<20)):            "more than the board's memory",
	} {
		if _, err := New(Spec{Image: writeFile(t, []byte(data)), RAMSize: 1 << 20}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSymbolsDescribeAddresses(t *testing.T) {
	symbols := Symbols{}.with([]Symbol{{"f", 0x10, 8}, {"section", 0x10, 0x100}, {"mark", 0x10, 0}, {"g", 0x20, 4}})
	for address, want := range map[uint64]string{0xf: "", 0x10: "f", 0x14: "f+0x4", 0x20: "g", 0x24: ""} {
		if got := symbols.Describe(address); got != want {
			t.Errorf("%#x is %q, want %q", address, got, want)
		}
	}
}
