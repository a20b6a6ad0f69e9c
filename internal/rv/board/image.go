package board

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/concord-verify/concord/internal/textfile"
)

// maxImage is the size of the largest file that is loaded.
const maxImage = 4 << 30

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

// ReadImage reads an ELF file, or a raw image that belongs at an address.
func ReadImage(path string, address uint64) (*Image, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	image, err := parseImage(data, address)
	if err != nil {
		return nil, &textfile.Error{File: path, Err: err}
	}
	image.Path = path
	return image, nil
}

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, textfile.PathError(path, err)
	case info.Size() > maxImage || info.Mode()&os.ModeDevice != 0:
		return nil, textfile.Errorf(path, 0, "expected a file of at most %d GiB", maxImage>>30)
	}
	data, err := os.ReadFile(path)
	switch {
	case err != nil:
		return nil, textfile.PathError(path, err)
	case len(data) == 0:
		return nil, textfile.Errorf(path, 0, "the file is empty")
	}
	return data, nil
}

func parseImage(data []byte, address uint64) (*Image, error) {
	if bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return parseELF(data)
	}
	for _, f := range foreign {
		if len(data) > f.offset && bytes.HasPrefix(data[f.offset:], []byte(f.mark)) {
			return nil, errors.New("the file is " + f.what)
		}
	}
	if !bytes.ContainsFunc(data, func(r rune) bool { return r == 0xfffd || r < ' ' && r != '\t' && r != '\n' && r != '\r' }) {
		return nil, errors.New("the file is text; expected an ELF file or a raw binary")
	}
	return &Image{Entry: address, Segments: []Segment{{Range{address, uint64(len(data))}, data}}}, nil
}

func parseELF(data []byte) (*Image, error) {
	f, err := elf.NewFile(bytes.NewReader(data))
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the ELF file is cut short")
	case err != nil:
		return nil, fmt.Errorf("bad ELF file: %w", err)
	case f.Machine != elf.EM_RISCV:
		return nil, fmt.Errorf("the image is for %s, not RISC-V", strings.TrimPrefix(f.Machine.String(), "EM_"))
	case f.Data != elf.ELFDATA2LSB:
		return nil, errors.New("unsupported: the image is big-endian")
	}
	image := &Image{XLEN: 32 * int(f.Class), Entry: f.Entry, Symbols: symbolsOf(f)}
	for _, p := range f.Progs {
		switch {
		case p.Type != elf.PT_LOAD || p.Memsz == 0:
			continue
		case p.Filesz > p.Memsz || p.Filesz > 0 && !(Range{0, uint64(len(data))}).Contains(p.Off, p.Filesz):
			return nil, errors.New("the ELF file is cut short")
		case (Range{p.Vaddr, p.Memsz}).Contains(f.Entry, 1):
			image.Entry = f.Entry - p.Vaddr + p.Paddr
		}
		s := Segment{Range: Range{p.Paddr, p.Memsz}}
		if p.Filesz > 0 {
			s.Data = data[p.Off:][:p.Filesz]
		}
		image.Segments = append(image.Segments, s.withoutHeaders(f, p))
	}
	if len(image.Segments) == 0 {
		return nil, errors.New("the ELF file has nothing to load; is it linked?")
	}
	return image, nil
}

// withoutHeaders drops the file's own headers, which a link with -Ttext puts just below the RAM.
func (s Segment) withoutHeaders(f *elf.File, p *elf.Prog) Segment {
	if p.Off != 0 || len(f.Sections) == 0 {
		return s
	}
	first := p.Filesz
	for _, section := range f.Sections {
		if section.Flags&elf.SHF_ALLOC != 0 && section.Type != elf.SHT_NOTE && section.Size > 0 {
			first = min(first, section.Offset)
		}
	}
	return Segment{Range{s.Base + first, s.Size - first}, s.Data[first:]}
}

// end returns the address after the image's last byte.
func (image *Image) end() (end uint64) {
	for _, s := range image.Segments {
		end = max(end, s.Base+s.Size)
	}
	return end
}
