package image

import (
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
)

// headerSize is the room for the ELF headers. It keeps the code aligned.
const headerSize = 320

// ELF returns a static Linux executable that holds a runtime for the [Linux]
// host and, if that is standalone, the code of its modules.
func ELF(m *port.Machine, runtime *asm.Unit, modules []byte) ([]byte, error) {
	return linuxELF(m, runtime, modules, heapAddress-dataAddress+harness.HeapSize)
}

// linuxELF is ELF with a size for the zeroed data.
func linuxELF(m *port.Machine, runtime *asm.Unit, modules []byte, zeroed uint64) ([]byte, error) {
	code, err := runtime.Assemble()
	if err != nil {
		return nil, err
	}
	const page = 64 << 10 // the largest that Linux uses
	text := func(address, offset, end int) elf.Prog64 {
		size := uint64(end - offset)
		return elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X),
			Off: uint64(offset), Vaddr: uint64(address), Paddr: uint64(address), Filesz: size, Memsz: size, Align: page}
	}
	file := append(make([]byte, headerSize), code.Bytes...)
	segments := []elf.Prog64{
		{Type: uint32(elf.PT_GNU_STACK), Flags: uint32(elf.PF_R | elf.PF_W)},
		text(codeAddress, 0, len(file)),
		{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_W), Vaddr: dataAddress,
			Memsz: zeroed, Align: page},
	}
	if modules != nil {
		file = append(file, make([]byte, -len(file)&(page-1))...)
		start := len(file)
		file = slices.Concat(file, modules, make([]byte, 8))
		segments = append(segments, text(moduleAddress, start, len(file)))
	}
	return file, writeHeaders(file[:0], m, elf.Header64{Entry: codeAddress + headerSize}, segments)
}

func ident(class elf.Class) [elf.EI_NIDENT]byte {
	return [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(class), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)}
}

func appendHeaders[Header, Segment any](file []byte, header Header, segments []Segment) error {
	file, err := binary.Append(file, binary.LittleEndian, header)
	if err == nil {
		_, err = binary.Append(file, binary.LittleEndian, segments)
	}
	return err
}

// writeHeaders writes those of an executable, in the machine's word size. The
// header gives the entry point and the place of any sections.
func writeHeaders(file []byte, m *port.Machine, h elf.Header64, segments []elf.Prog64) error {
	h.Ident, h.Type, h.Version, h.Phnum = ident(elf.ELFCLASS64), uint16(elf.ET_EXEC), uint32(elf.EV_CURRENT), uint16(len(segments))
	h.Machine = uint16(map[*port.Machine]elf.Machine{
		port.X86_64: elf.EM_X86_64, port.AArch64: elf.EM_AARCH64, port.RV64: elf.EM_RISCV, port.RV32: elf.EM_RISCV,
	}[m])
	if m.WordSize == 8 {
		h.Phoff, h.Ehsize, h.Phentsize = 64, 64, 56
		return appendHeaders(file, h, segments)
	}
	var narrow []elf.Prog32
	for _, s := range segments {
		narrow = append(narrow, elf.Prog32{Type: s.Type, Flags: s.Flags, Off: uint32(s.Off), Vaddr: uint32(s.Vaddr), Paddr: uint32(s.Paddr),
			Filesz: uint32(s.Filesz), Memsz: uint32(s.Memsz), Align: uint32(s.Align)})
	}
	return appendHeaders(file, elf.Header32{
		Ident: ident(elf.ELFCLASS32), Type: h.Type, Machine: h.Machine, Version: h.Version, Entry: uint32(h.Entry),
		Phoff: 52, Ehsize: 52, Phentsize: 32, Phnum: h.Phnum, Shoff: uint32(h.Shoff), Shentsize: h.Shentsize, Shnum: h.Shnum, Shstrndx: h.Shstrndx,
	}, narrow)
}
