package racy

import (
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/concord-verify/concord/litmus"
)

const (
	cellSize    = 4
	regionCells = RegionSize / cellSize
)

// A layout gives each address of a test a variable or, if some thread has too
// few registers for that, an element of the array of its region. Variables
// are numbered by address.
type layout struct {
	numbers *regionTable
	regions []region
	arrays  bool

	memory    []litmus.Variable
	addresses []uint64
}

// A regionTable holds, for each region, its index in a layout's list plus 1.
type regionTable [MaxAddress / RegionSize]uint16

// regionTables holds empty ones, each of which is larger than a short test.
var regionTables = sync.Pool{New: func() any { return new(regionTable) }}

func newLayout() *layout { return &layout{numbers: regionTables.Get().(*regionTable)} }

// release ends the use of the layout's places.
func (l *layout) release() {
	for i := range l.regions {
		l.numbers[l.regions[i].start/RegionSize] = 0
	}
	regionTables.Put(l.numbers)
}

// A region holds a bit for each cell that is used, and for each that is written.
type region struct {
	start         uint32
	used, written [regionCells / 64]uint64
	// before holds, for each word of used, how many cells of the test lie lower.
	before    [regionCells / 64]int32
	low, high uint32 // the first and the last address
}

// A place is some bytes into a variable.
type place struct {
	variable int
	offset   int64
}

// add notes an address.
func (l *layout) add(address uint32, isWritten bool) error {
	if address >= MaxAddress || address%cellSize != 0 {
		return fmt.Errorf("the address %#x is not a multiple of %d below %#x", address, cellSize, MaxAddress)
	}
	number := &l.numbers[address/RegionSize]
	if *number == 0 {
		l.regions = append(l.regions, region{start: address &^ (RegionSize - 1), low: address})
		*number = uint16(len(l.regions))
	}
	r, cell := &l.regions[*number-1], address%RegionSize/cellSize
	if r.used[cell/64] |= 1 << (cell % 64); isWritten {
		r.written[cell/64] |= 1 << (cell % 64)
	}
	r.low, r.high = min(r.low, address), max(r.high, address)
	return nil
}

// number puts the regions in order, and returns how many cells are used.
func (l *layout) number() (cells int) {
	slices.SortFunc(l.regions, func(a, b region) int { return int(a.start) - int(b.start) })
	for i := range l.regions {
		r := &l.regions[i]
		l.numbers[r.start/RegionSize] = uint16(i + 1)
		for w, word := range r.used {
			r.before[w] = int32(cells)
			cells += bits.OnesCount64(word)
		}
	}
	return cells
}

func (l *layout) isWritten(address uint32) bool {
	cell := address % RegionSize / cellSize
	return l.regions[l.numbers[address/RegionSize]-1].written[cell/64]>>(cell%64)&1 != 0
}

func (l *layout) place(address uint32) place {
	i := int(l.numbers[address/RegionSize] - 1)
	r, cell := &l.regions[i], address%RegionSize/cellSize
	if l.arrays {
		return place{i, int64(address - r.low)}
	}
	return place{variable: int(r.before[cell/64]) + bits.OnesCount64(r.used[cell/64]&(1<<(cell%64)-1))}
}

// zeros is the initial value of every variable.
var zeros [regionCells]litmus.Value

// declare names the variables.
func (l *layout) declare(cells int) {
	if l.arrays {
		cells = len(l.regions)
	}
	names := variableNames(cells)
	l.memory, l.addresses = make([]litmus.Variable, 0, cells), make([]uint64, 0, cells)
	add := func(address, length uint32) {
		l.addresses = append(l.addresses, uint64(address))
		l.memory = append(l.memory, litmus.Variable{
			Name: names[len(l.memory)], Type: litmus.Type{Size: cellSize, Signed: true}, IsArray: length > 1, Init: zeros[:length:length],
		})
	}
	for i := range l.regions {
		r := &l.regions[i]
		if l.arrays {
			add(r.low, (r.high-r.low)/cellSize+1)
			continue
		}
		for w, word := range r.used {
			for ; word != 0; word &= word - 1 {
				add(r.start+cellSize*uint32(64*w+bits.TrailingZeros64(word)), 1)
			}
		}
	}
}

// variableNames returns at least n names, in alphabetical order.
func variableNames(n int) []string {
	const alphabet = "abcdefghijklmnopqrstuvwxyz"
	if n > len(alphabet) {
		return numberedNames()
	}
	names := make([]string, 0, len(alphabet))
	for i := len(alphabet) - max(n, len("xyz")); i < len(alphabet); i++ {
		names = append(names, alphabet[i:i+1])
	}
	return names
}

var numberedNames = sync.OnceValue(func() []string {
	names := make([]string, MaxOps)
	for i := range names {
		names[i] = fmt.Sprintf("m%04d", i)
	}
	return names
})
