package image

import (
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
)

// A Dynamic builds an ELF file for the system's dynamic loader: a shared
// library or a program. Its code can call the C library, and has a block of
// data that starts as zeros.
type Dynamic struct {
	*port.Builder
	start, payload asm.Label
	dataSize       int
	imports        []string
	exports        []export
}

type export struct {
	name string
	at   asm.Label
}

// The file is its tables, the addresses of the imports, the data, and then the code.
const (
	importsAt   = 8 << 10
	dataAt      = importsAt + 512
	largestPage = 64 << 10
)

// NewDynamic starts a file for a 64-bit machine. The first code that is added is a program's entry.
func NewDynamic(m *port.Machine, dataSize int) *Dynamic {
	b := port.NewBuilder(m)
	return &Dynamic{Builder: b, start: b.Here(), payload: b.Label(), dataSize: dataSize}
}

func (d *Dynamic) codeAt() int { return (dataAt + d.dataSize + largestPage - 1) &^ (largestPage - 1) }

// Block returns the address of the data, which is a multiple of 64.
func (d *Dynamic) Block() port.Expr { return port.AddressOf(d.start).Plus(dataAt - d.codeAt()) }

// Payload returns the address of the payload that Library is given.
func (d *Dynamic) Payload() port.Expr { return port.AddressOf(d.payload) }

// Import returns the address of a function of the C library.
func (d *Dynamic) Import(name string) port.Expr {
	if !slices.Contains(d.imports, name) {
		d.imports = append(d.imports, name)
	}
	return port.AddressOf(d.start).Load(importsAt+8*slices.Index(d.imports, name)-d.codeAt(), 0, false)
}

// Export returns a label that other programs know by a name.
func (d *Dynamic) Export(name string) asm.Label {
	d.exports = append(d.exports, export{name, d.Label()})
	return d.exports[len(d.exports)-1].at
}

// Library returns a shared library, with some bytes after its code.
func (d *Dynamic) Library(payload []byte) ([]byte, error) {
	return d.link("", []string{"libc.so.6"}, payload)
}

// Program returns an executable that needs some libraries.
func (d *Dynamic) Program(interpreter string, libraries ...string) ([]byte, error) {
	return d.link(interpreter, libraries, nil)
}

// tables collects the sections that come before the data.
type tables struct {
	bytes    []byte
	names    []byte // .dynstr, which also names the sections
	sections []elf.Section64
}

// The sections that others refer to.
const (
	codeSection = 1 + iota
	symbolSection
	nameSection = 6
)

func (t *tables) name(text string) uint32 {
	t.names = append(append(t.names, text...), 0)
	return uint32(len(t.names) - len(text) - 1)
}

// appendTable adds a section of entries and returns its place.
func appendTable[Entry any](t *tables, section elf.Section64, entries []Entry) (at, size uint64) {
	at = uint64(len(t.bytes))
	t.bytes, _ = binary.Append(t.bytes, binary.LittleEndian, entries) // they have a fixed size
	size = uint64(len(t.bytes)) - at
	t.bytes = append(t.bytes, make([]byte, -len(t.bytes)&7)...)
	section.Flags |= uint64(elf.SHF_ALLOC)
	section.Addr, section.Off, section.Size, section.Entsize, section.Addralign = at, at, size, size/uint64(len(entries)), 8
	t.sections = append(t.sections, section)
	return at, size
}

func (d *Dynamic) link(interpreter string, libraries []string, payload []byte) ([]byte, error) {
	d.Mark(d.payload)
	code, err := d.Assemble()
	if err != nil {
		return nil, err
	}
	codeAt, codeSize := uint64(d.codeAt()), uint64(len(code.Bytes)+len(payload))
	t := &tables{bytes: make([]byte, 512), names: []byte{0}}
	section := func(name string, kind elf.SectionType, link uint32) elf.Section64 {
		return elf.Section64{Name: t.name(name), Type: uint32(kind), Link: link}
	}
	t.sections = []elf.Section64{{}, {Name: t.name(".text"), Type: uint32(elf.SHT_PROGBITS), Flags: uint64(elf.SHF_ALLOC | elf.SHF_EXECINSTR),
		Addr: codeAt, Off: codeAt, Size: codeSize, Addralign: 64}}

	machine, absolute, flags := dynamicABI(d.Machine)
	function := elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC)
	symbols, relocations := []elf.Sym64{{}}, []elf.Rela64(nil)
	for i, name := range d.imports {
		symbols = append(symbols, elf.Sym64{Name: t.name(name), Info: function})
		relocations = append(relocations, elf.Rela64{Off: uint64(importsAt + 8*i), Info: elf.R_INFO(uint32(i+1), absolute)})
	}
	for _, e := range d.exports {
		symbols = append(symbols, elf.Sym64{Name: t.name(e.name), Info: function, Shndx: codeSection, Value: codeAt + uint64(code.Offset(e.at))})
	}
	// The hash table has one bucket, whose chain runs from the last symbol to the first.
	hash := []uint32{1, uint32(len(symbols)), uint32(len(symbols) - 1), 0}
	for i := range uint32(len(symbols) - 1) {
		hash = append(hash, i)
	}

	var dynamic []elf.Dyn64
	tag := func(tag elf.DynTag, value uint64) { dynamic = append(dynamic, elf.Dyn64{Tag: int64(tag), Val: value}) }
	for _, name := range libraries {
		tag(elf.DT_NEEDED, uint64(t.name(name)))
	}
	symbolTable := section(".dynsym", elf.SHT_DYNSYM, nameSection)
	symbolTable.Info = 1 // the first global symbol
	at, _ := appendTable(t, symbolTable, symbols)
	tag(elf.DT_SYMTAB, at)
	tag(elf.DT_SYMENT, elf.Sym64Size)
	at, _ = appendTable(t, section(".hash", elf.SHT_HASH, symbolSection), hash)
	tag(elf.DT_HASH, at)
	at, size := appendTable(t, section(".rela.dyn", elf.SHT_RELA, symbolSection), relocations)
	tag(elf.DT_RELA, at)
	tag(elf.DT_RELASZ, size)
	tag(elf.DT_RELAENT, size/uint64(len(relocations)))
	tag(elf.DT_FLAGS_1, uint64(elf.DF_1_NODELETE))

	dynamicTable, nameTable, interpreterName := section(".dynamic", elf.SHT_DYNAMIC, nameSection), section(".dynstr", elf.SHT_STRTAB, 0), t.name(interpreter)
	namesAt := uint64(len(t.bytes) + 16*(len(dynamic)+3))
	tag(elf.DT_STRTAB, namesAt)
	tag(elf.DT_STRSZ, uint64(len(t.names)))
	tag(elf.DT_NULL, 0)
	dynamicAt, dynamicSize := appendTable(t, dynamicTable, dynamic)
	appendTable(t, nameTable, t.names)

	segment := func(kind elf.ProgType, flags elf.ProgFlag, at, size, align uint64) elf.Prog64 {
		return elf.Prog64{Type: uint32(kind), Flags: uint32(elf.PF_R | flags), Off: at, Vaddr: at, Paddr: at, Filesz: size, Memsz: size, Align: align}
	}
	segments := []elf.Prog64{
		segment(elf.PT_LOAD, elf.PF_W, 0, codeAt, largestPage), segment(elf.PT_LOAD, elf.PF_X, codeAt, codeSize, largestPage),
		segment(elf.PT_DYNAMIC, elf.PF_W, dynamicAt, dynamicSize, 8), segment(elf.PT_GNU_STACK, elf.PF_W, 0, 0, 16),
	}
	header := elf.Header64{
		Ident: ident(elf.ELFCLASS64), Type: uint16(elf.ET_DYN), Machine: uint16(machine), Version: uint32(elf.EV_CURRENT), Flags: flags,
		Phoff: 64, Ehsize: 64, Phentsize: 56, Shoff: uint64(len(t.bytes)), Shentsize: 64, Shnum: uint16(len(t.sections)), Shstrndx: nameSection,
	}
	if interpreter != "" {
		header.Entry = codeAt
		segments = slices.Insert(segments, 0, segment(elf.PT_PHDR, 0, 64, 56*uint64(len(segments)+2), 8),
			segment(elf.PT_INTERP, 0, namesAt+uint64(interpreterName), uint64(len(interpreter)+1), 1))
	}
	header.Phnum = uint16(len(segments))
	file, err := binary.Append(t.bytes, binary.LittleEndian, t.sections)
	if err != nil {
		return nil, err
	}
	file = slices.Concat(file, make([]byte, importsAt-len(file)), make([]byte, codeAt-importsAt), code.Bytes, payload)
	return file, appendHeaders(file[:0], header, segments)
}

// dynamicABI returns a machine's number, its relocation that writes an address, and the flags of its usual ABI.
func dynamicABI(m *port.Machine) (machine elf.Machine, absolute, flags uint32) {
	const compressedAndDoubles = 5
	switch m {
	case port.X86_64:
		return elf.EM_X86_64, uint32(elf.R_X86_64_64), 0
	case port.AArch64:
		return elf.EM_AARCH64, uint32(elf.R_AARCH64_ABS64), 0
	}
	return elf.EM_RISCV, uint32(elf.R_RISCV_64), compressedAndDoubles
}
