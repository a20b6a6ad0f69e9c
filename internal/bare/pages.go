package bare

import "encoding/binary"

// memoryTypes is MAIR_EL1. Type 0 is Normal memory, write-back with allocation
// on reads and writes, inner and outer. Type 1 is Device-nGnRnE.
const memoryTypes = 0x00_ff

// The bits of a descriptor.
const (
	valid          = 1 << 0
	tableOrPage    = 1 << 1
	deviceType     = 1 << 2
	readOnly       = 1 << 7
	innerShareable = 3 << 8
	accessed       = 1 << 10
	neverExecuted  = 3 << 53

	codePage   = accessed | innerShareable | readOnly
	dataPage   = accessed | innerShareable | neverExecuted
	devicePage = accessed | deviceType | neverExecuted
)

// pageTables maps a board one to one, and maps nothing else: a core may read
// any Normal memory ahead of need, and a stray access should trap.
type pageTables struct {
	base   uint64 // of the first table
	bits   int    // of an address
	tables []*pageTable
}

type pageTable [pageSize / 8]uint64

func newPageTables(b *Board) *pageTables {
	p := &pageTables{base: b.Image.Base + tablesOffset, bits: 39, tables: []*pageTable{{}}}
	for _, r := range append(b.devices(), b.RAM, b.ROM) {
		if r.Base+r.Size > 1<<39 {
			p.bits = 48
		}
	}
	p.add(b.Image, codePage)
	p.add(Range{Base: b.state.Base - b.Arena.Size, Size: b.Arena.Size + b.state.Size + b.heap.Size}, dataPage)
	for _, device := range b.devices() {
		p.add(device, devicePage)
	}
	return p
}

// add maps a range with the largest blocks that fit.
func (p *pageTables) add(r Range, attributes uint64) {
	const largest, smallest = 30, 12
	end := (r.Base + r.Size + pageSize - 1) &^ (pageSize - 1)
	for address := r.Base &^ (pageSize - 1); address < end; {
		shift := largest
		for address%(1<<shift) != 0 || address+1<<shift > end {
			shift -= 9
		}
		entry := p.entry(address, shift)
		if *entry = address | attributes | valid; shift == smallest {
			*entry |= tableOrPage
		}
		address += 1 << shift
	}
}

// entry returns the descriptor for a block of 1<<shift bytes, and adds the tables that lead to it.
func (p *pageTables) entry(address uint64, shift int) *uint64 {
	table := p.tables[0]
	for level := p.bits - 9; ; level -= 9 {
		entry := &table[address>>level%uint64(len(table))]
		if level == shift {
			return entry
		}
		if *entry&tableOrPage == 0 {
			*entry = p.base + pageSize*uint64(len(p.tables)) | tableOrPage | valid
			p.tables = append(p.tables, new(pageTable))
		}
		table = p.tables[(*entry-p.base)/pageSize]
	}
}

func (p *pageTables) bytes() (all []byte) {
	for _, table := range p.tables {
		all, _ = binary.Append(all, binary.LittleEndian, table)
	}
	return all
}
