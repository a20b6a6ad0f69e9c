package image

import (
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/concord-verify/concord/internal/port"
)

// A Flat image is bytes that are loaded at an address and start there.
type Flat struct {
	Machine *port.Machine
	Address uint64
	Bytes   []byte
	Symbols []Symbol
}

// A Symbol names an address, for a loader.
type Symbol struct {
	Name    string
	Address uint64
}

// Hex returns the image for Verilog's $readmemh: a little-endian word of some bytes to a line.
func (f *Flat) Hex(width int) []byte {
	text := make([]byte, 0, (len(f.Bytes)/width+1)*(2*width+1))
	word := make([]byte, width)
	for bytes := range slices.Chunk(f.Bytes, width) {
		clear(word[copy(word, bytes):])
		slices.Reverse(word)
		text = append(hex.AppendEncode(text, word), '\n')
	}
	return text
}

// ELF returns the image as an executable with one segment.
func (f *Flat) ELF() ([]byte, error) {
	const text, names, symbols = 1, 2, 3 // the sections
	size := uint64(len(f.Bytes))
	file := slices.Concat(make([]byte, headerSize), f.Bytes)
	align := func() uint64 {
		file = append(file, make([]byte, -len(file)&7)...)
		return uint64(len(file))
	}
	// add appends the narrow or the wide form of a record, and returns its size.
	add := func(narrow, wide any) int {
		if f.Machine.WordSize == 4 {
			wide = narrow
		}
		file, _ = binary.Append(file, binary.LittleEndian, wide)
		return binary.Size(wide)
	}
	table := []byte{0}
	name := func(s string) uint32 {
		table = append(append(table, s...), 0)
		return uint32(len(table) - len(s) - 1)
	}

	sections := []elf.Section64{
		text: {Name: name(".text"), Type: uint32(elf.SHT_PROGBITS), Flags: uint64(elf.SHF_ALLOC | elf.SHF_EXECINSTR),
			Addr: f.Address, Off: headerSize, Size: size},
		names:   {Name: name(".strtab"), Type: uint32(elf.SHT_STRTAB)},
		symbols: {Name: name(".symtab"), Type: uint32(elf.SHT_SYMTAB), Link: names, Info: 1, Off: align()},
	}
	sections[symbols].Entsize = uint64(add(elf.Sym32{}, elf.Sym64{}))
	for _, s := range f.Symbols {
		at, global, absolute := name(s.Name), elf.ST_INFO(elf.STB_GLOBAL, elf.STT_NOTYPE), uint16(elf.SHN_ABS)
		add(elf.Sym32{Name: at, Value: uint32(s.Address), Info: global, Shndx: absolute}, elf.Sym64{Name: at, Value: s.Address, Info: global, Shndx: absolute})
	}
	sections[symbols].Size = align() - sections[symbols].Off
	sections[names].Off, sections[names].Size = align(), uint64(len(table))
	file = append(file, table...)

	header := elf.Header64{Entry: f.Address, Shoff: align(), Shnum: uint16(len(sections)), Shstrndx: names}
	for _, s := range sections {
		header.Shentsize = uint16(add(elf.Section32{Name: s.Name, Type: s.Type, Flags: uint32(s.Flags), Addr: uint32(s.Addr),
			Off: uint32(s.Off), Size: uint32(s.Size), Link: s.Link, Info: s.Info, Entsize: uint32(s.Entsize)}, s))
	}
	segment := elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_W | elf.PF_X),
		Off: headerSize, Vaddr: f.Address, Paddr: f.Address, Filesz: size, Memsz: size, Align: 64}
	return file, writeHeaders(file[:0], f.Machine, header, []elf.Prog64{segment})
}
