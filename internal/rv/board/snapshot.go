package board

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/device"
	"github.com/concord-verify/concord/internal/textfile"
)

// A snapshot is a line with its version, and then a zstd stream: a header as a
// line of JSON, and each page of memory and of the disk that is not all zeros.
const (
	snapshotMagic   = "concord snapshot "
	snapshotVersion = 1
	maxHeader       = 128 << 20 // about a million symbols
)

type header struct {
	MapName, MapText  string
	RAMSize, DiskSize uint64
	Entry, Tree       uint64
	ToHost, FromHost  uint64
	Config            rv.Config
	Symbols           Symbols

	Registers                              [64]uint64
	CSRs                                   map[riscv.CSR]uint64
	Priv                                   rv.Priv
	PC, Reserved, Steps, Exceptions, Lines uint64

	FirstTrap rv.TrapAt

	Devices, Input []byte
}

// A page of a snapshot starts with its address. That of a page of the disk has onDisk added.
const onDisk = 1

// Save writes the whole machine to a file, its disk too.
func (b *Board) Save(path string) error {
	draft, err := outfile.NewDraft(path)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := b.writeSnapshot(draft); err != nil {
		return textfile.PathError(path, err)
	}
	return draft.Commit(0o666)
}

func (b *Board) writeSnapshot(file io.Writer) error {
	if _, err := fmt.Fprint(file, snapshotMagic, snapshotVersion, "\n"); err != nil {
		return err
	}
	compressed, err := zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return err
	}
	w := bufio.NewWriter(compressed) // it keeps the first error for Flush
	_ = json.NewEncoder(w).Encode(b.header())
	writePage := func(address uint64, page []byte) {
		if [rv.PageSize]byte(page) != [rv.PageSize]byte{} {
			w.Write(binary.LittleEndian.AppendUint64(nil, address))
			w.Write(page)
		}
	}
	memory := b.Hart.Memory()
	for _, r := range memory.Regions() {
		for address := r.Base; address-r.Base < r.Size; address += rv.PageSize {
			writePage(address, memory.Bytes(address, rv.PageSize))
		}
	}
	if b.disk != nil {
		err = b.disk.Disk.EachPage(func(offset uint64, page []byte) { writePage(offset+onDisk, page) })
	}
	return cmp.Or(err, w.Flush(), compressed.Close())
}

func (b *Board) diskSize() uint64 {
	if b.disk == nil {
		return 0
	}
	return b.disk.Disk.Size()
}

func (b *Board) header() *header {
	s := &b.Hart.State
	h := &header{
		MapName: b.Map.Name, MapText: b.Map.Text, RAMSize: b.Map.RAM.Size, DiskSize: b.diskSize(),
		Entry: b.Entry, Tree: b.Tree, Config: b.Hart.Config(), Symbols: b.Symbols,
		Registers: [64]uint64(s.Regs[:]), CSRs: map[riscv.CSR]uint64{}, Priv: s.Priv,
		PC: s.PC, Reserved: s.Reserved, Steps: s.Steps, Exceptions: s.Exceptions, Lines: s.Lines,
		FirstTrap: b.Hart.FirstTrap, Devices: b.appendDevices(nil), Input: b.Console.input,
	}
	for number, value := range s.CSRs {
		if value != 0 {
			h.CSRs[riscv.CSR(number)] = value
		}
	}
	if b.HTIF != nil {
		h.ToHost, h.FromHost = b.HTIF.ToHost, b.HTIF.FromHost
	}
	return h
}

// Load returns the machine in a snapshot. Of the spec it uses only Symbols, Hart.Interpret and Hart.Fault.
func Load(path string, spec Spec) (*Board, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	defer file.Close()
	var version int
	if _, err := fmt.Fscanf(io.LimitReader(file, 64), snapshotMagic+"%d\n", &version); err != nil {
		return nil, textfile.Errorf(path, 0, "the file is not a snapshot of concord")
	} else if version != snapshotVersion {
		return nil, textfile.Errorf(path, 0, "the snapshot has version %d, and this concord reads version %d", version, snapshotVersion)
	}
	stream, err := zstd.NewReader(file)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	b, err := readSnapshot(stream, spec.Hart)
	if err != nil {
		return nil, textfile.Errorf(path, 0, "the snapshot is damaged: %w", err)
	}
	return b, b.addSymbols(spec.Symbols)
}

func readSnapshot(stream io.Reader, config rv.Config) (*Board, error) {
	r := bufio.NewReader(stream)
	line, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	var h header
	if err := json.Unmarshal(line, &h); err != nil {
		return nil, err
	}
	h.Config.Interpret, h.Config.Fault = config.Interpret, config.Fault
	b, err := h.assemble()
	if err != nil {
		return nil, err
	}
	record := make([]byte, 8+rv.PageSize)
	for {
		if _, err := io.ReadFull(r, record); err == io.EOF {
			return b, h.restore(b) // only now is the checksum known to be right
		} else if err != nil {
			return nil, err
		}
		address, page := binary.LittleEndian.Uint64(record), record[8:]
		if offset := address - onDisk; address&onDisk != 0 && offset < b.diskSize() {
			b.disk.Disk.Write(offset, page[:min(rv.PageSize, b.diskSize()-offset)])
		} else if !b.Hart.Memory().Write(address, page) {
			return nil, fmt.Errorf("a page is at %#x, where the board has no memory", address)
		}
	}
}

// readHeader returns the first line.
func readHeader(r *bufio.Reader) (line []byte, err error) {
	for len(line) <= maxHeader {
		part, err := r.ReadSlice('\n')
		if line = append(line, part...); err != bufio.ErrBufferFull {
			return line, err
		}
	}
	return nil, fmt.Errorf("its header is larger than the limit of %d MiB", maxHeader>>20)
}

// assemble returns the board, with empty memory.
func (h *header) assemble() (*Board, error) {
	m, err := ParseMap(h.MapName, h.MapText)
	if err != nil {
		return nil, err
	}
	if err := m.setRAM(Range{m.RAM.Base, h.RAMSize}); err != nil {
		return nil, err
	}
	if c := &h.Config; c.ISA.XLEN == 0 || !c.Choices.Valid() || c.Traced {
		return nil, errors.New("there is no such hart")
	}
	var disk *device.Storage
	if h.DiskSize > 0 {
		disk = device.NewStorage(h.DiskSize, nil)
	}
	return assemble(m, h.Config, disk)
}

// restore gives the board the rest of its state.
func (h *header) restore(b *Board) error {
	b.Entry, b.Tree, b.Symbols, b.Console.input = h.Entry, h.Tree, h.Symbols, h.Input
	if h.ToHost != 0 {
		b.attachHTIF(h.ToHost, h.FromHost)
	}
	s := rv.State{PC: h.PC, Priv: h.Priv, Reserved: h.Reserved, Steps: h.Steps, Exceptions: h.Exceptions, Lines: h.Lines}
	copy(s.Regs[:], h.Registers[:])
	for number, value := range h.CSRs {
		s.CSRs[number] = value
	}
	if !h.Config.Has(h.Priv) || !b.restoreDevices(h.Devices) {
		return errors.New("the state does not fit the board")
	}
	b.Hart.Restore(&s)
	b.Hart.FirstTrap = h.FirstTrap
	return nil
}
