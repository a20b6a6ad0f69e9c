package board

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/concord-verify/concord/internal/rv"
)

// An Image is a program: an ELF file, or raw bytes.
type Image struct {
	Path     string
	XLEN     int // 32 or 64; 0 if it is raw
	Entry    uint64
	Segments []Segment
	Symbols  []Symbol
}

// A Segment is bytes at a physical address, and zeros after them up to its size.
type Segment struct {
	Range
	Data []byte
}

// foreign lists the marks of files that are no raw RISC-V image.
var foreign = []struct {
	offset     int
	mark, what string
}{
	{0, "\x1f\x8b\x08", "compressed with gzip; unpack it first"},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
	{0, "\xfd7zXZ\x00", "compressed with xz; unpack it first"},
	{0, snapshotMagic, "a snapshot; give it to -load"},
	{0, "\xcf\xfa\xed\xfe", "a Mach-O program, not a RISC-V image"},
	{0x24, "\x18\x28\x6f\x01", "a Linux kernel for Arm, not RISC-V"},
	{0x38, "ARM\x64", "a Linux kernel for AArch64, not RISC-V"},
	{0x202, "HdrS", "a Linux kernel for x86, not RISC-V"},
}

// readImage reads an ELF file, or a raw image that belongs at an address.
func (m *Map) readImage(path string, address uint64) (*Image, error) {
	image, err := readInput(path, m.capacity(), func(in input) (*Image, error) { return parseImage(in, address) })
	if err == nil {
		image.Path = path
	}
	return image, err
}

// readFile reads a file that is loaded as it is.
func (m *Map) readFile(path string) ([]byte, error) {
	return readInput(path, m.capacity(), input.whole)
}

func parseImage(in input, address uint64) (*Image, error) {
	head, err := in.take(0, uint64(min(in.Size(), rv.PageSize)))
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(head, []byte(elf.ELFMAG)) {
		return parseELF(in)
	}
	for _, f := range foreign {
		if len(head) > f.offset && bytes.HasPrefix(head[f.offset:], []byte(f.mark)) {
			return nil, errors.New("the file is " + f.what)
		}
	}
	data, err := in.whole()
	if err != nil {
		return nil, err
	}
	if !bytes.ContainsFunc(data, func(r rune) bool { return r == 0xfffd || r < ' ' && r != '\t' && r != '\n' && r != '\r' }) {
		return nil, errors.New("the file is text; expected an ELF file or a raw binary")
	}
	return &Image{Entry: address, Segments: []Segment{{Range{address, uint64(len(data))}, data}}}, nil
}

var errCutShort = errors.New("the ELF file is cut short")

func openELF(in input) (*elf.File, error) {
	f, err := elf.NewFile(in)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errCutShort
	case err != nil:
		return nil, fmt.Errorf("bad ELF file: %w", err)
	case f.Machine != elf.EM_RISCV:
		return nil, fmt.Errorf("the image is for %s, not RISC-V", strings.TrimPrefix(f.Machine.String(), "EM_"))
	case f.Data != elf.ELFDATA2LSB:
		return nil, errors.New("unsupported: the image is big-endian")
	}
	return f, nil
}

func parseELF(in input) (*Image, error) {
	f, err := openELF(in)
	if err != nil {
		return nil, err
	}
	image, room := &Image{XLEN: 32 * int(f.Class), Entry: f.Entry, Symbols: symbolsOf(f)}, in.room
	for _, p := range f.Progs {
		switch {
		case p.Type != elf.PT_LOAD || p.Memsz == 0:
			continue
		case p.Filesz > p.Memsz || p.Filesz > 0 && !(Range{0, uint64(in.Size())}).Contains(p.Off, p.Filesz):
			return nil, errCutShort
		case (Range{p.Vaddr, p.Memsz}).Contains(f.Entry, 1):
			image.Entry = f.Entry - p.Vaddr + p.Paddr
		}
		skipped := headersIn(f, p)
		size := p.Filesz - skipped
		if size > room {
			return nil, in.tooLarge()
		}
		data, err := in.take(p.Off+skipped, size)
		if err != nil {
			return nil, err
		}
		image.Segments, room = append(image.Segments, Segment{Range{p.Paddr + skipped, p.Memsz - skipped}, data}), room-size
	}
	if len(image.Segments) == 0 {
		return nil, errors.New("the ELF file has nothing to load; is it linked?")
	}
	return image, nil
}

// headersIn returns the bytes of a segment that are the file's own headers, which a link with -Ttext puts just below the RAM.
func headersIn(f *elf.File, p *elf.Prog) uint64 {
	if p.Off != 0 || len(f.Sections) == 0 {
		return 0
	}
	first := p.Filesz
	for _, section := range f.Sections {
		if section.Flags&elf.SHF_ALLOC != 0 && section.Type != elf.SHT_NOTE && section.Size > 0 {
			first = min(first, section.Offset)
		}
	}
	return first
}

// end returns the address after the image's last byte.
func (image *Image) end() (end uint64) {
	for _, s := range image.Segments {
		end = max(end, s.Base+s.Size)
	}
	return end
}
