package harness

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/search"
	"github.com/concord-verify/concord/litmus"
)

const (
	// maxSpan is the memory that one variable may take for all runs of a sweep.
	maxSpan = 64 << 10
	// usualArena is what all variables share, unless single ones are larger.
	usualArena = 1 << 20
	maxArena   = 32 << 20
	// gap lies between spans. An odd number of lines spreads them over the
	// sets of a cache, and leaves room for addresses just past a variable.
	gap = 5 * lineSize
)

// A layout places the variables of the runs. Each group of variables has a
// span of memory, in which the runs follow one another.
type layout struct {
	place   search.Place
	offsets []int // of each variable, from the start of its run's
	unit    int   // the size of the largest group
	room    int   // the offset of the last run that fits a span
	size    int   // of all spans
	record  asm.Label
	kernels []asm.Label // by thread
}

// filled returns the bytes of a variable that are reset. An access that is
// wider than its variable must not see what another run has left.
func (c *compiler) filled(v litmus.Variable) int {
	return arith.AlignUp(max(v.Size(), c.traits.widest), 4)
}

// planLayouts lists the layouts that cannot change what the test means.
func (c *compiler) planLayouts() error {
	variables := len(c.Program.Memory)
	c.layouts = []*layout{c.newLayout(search.Apart, 1)}
	if size := c.layouts[0].size; size > maxArena {
		return fmt.Errorf("the test's variables need more than the limit of %d MiB", maxArena>>20)
	}
	// A reservation may cover a whole line. An address just past a variable
	// must not look like that of another. Code has one address only.
	flow := c.traceAddresses()
	c.planCells(flow)
	if c.traits.exclusives || c.traits.codeAddresses || c.key.hasAddresses() || c.layouts[0].unit > 32 {
		return nil
	}
	if variables > 1 && variables <= search.MaxVariables {
		c.layouts = append(c.layouts, c.newLayout(search.Together, variables))
	}
	if variables > 2 {
		c.layouts = append(c.layouts, c.newLayout(search.Pairs, 2))
	}
	return nil
}

func (c *compiler) newLayout(place search.Place, groupSize int) *layout {
	l := &layout{place: place, unit: 4, record: c.Label()}
	for group := range slices.Chunk(c.Program.Memory, groupSize) {
		size := 0
		for _, variable := range group {
			room := roundToPowerOfTwo(max(c.filled(variable), c.traits.reach))
			if slices.Contains(c.traits.lent, c.Machine.SP) {
				room = max(room, 16) // as a stack pointer must be aligned
			}
			l.offsets = append(l.offsets, arith.AlignUp(size, room))
			size = arith.AlignUp(size, room) + room
		}
		l.unit = max(l.unit, roundToPowerOfTwo(size))
	}
	groups := max(1, (len(l.offsets)+groupSize-1)/groupSize)
	span := arith.AlignUp(max(l.unit, min(c.sizes.span, usualArena/groups)), lineSize)
	for i := range l.offsets {
		l.offsets[i] += i / groupSize * (span + gap)
	}
	l.room, l.size = span-l.unit, groups*(span+gap)
	return l
}

func roundToPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }

// layoutRecord adds a layout to the module.
func (c *compiler) layoutRecord(l *layout) {
	kernels, resets, resetsEnd := c.Label(), c.Label(), c.Label()
	c.Align(8)
	c.Mark(l.record)
	c.Words(l.unit, l.room)
	for _, part := range []asm.Label{kernels, resets, resetsEnd} {
		c.Distance(c.start, part)
	}
	c.Words(l.offsets...)
	c.Mark(kernels)
	for _, kernel := range l.kernels {
		c.Distance(c.start, kernel)
	}
	c.Mark(resets)
	for v := range c.Program.Memory {
		c.resets(l, v)
	}
	c.Mark(resetsEnd)
}

// resets adds the rows that give a variable its initial value.
func (c *compiler) resets(l *layout, v int) {
	variable, owner := c.Program.Memory[v], 0
	if v < c.Space.Variables {
		owner = search.FirstResetGene + v
	}
	row := func(kind, start, end int) { c.Words(owner, kind, l.offsets[v]+start, l.offsets[v]+end) }

	image := make([]byte, c.filled(variable)+8)
	for i, value := range variable.Init {
		if value.Kind == litmus.Number {
			bytes := binary.LittleEndian.AppendUint64(nil, uint64(value.Int))
			copy(image[i*variable.Type.Size:], bytes[:variable.Type.Size])
		}
	}
	piece := func(at int) int { return int(binary.LittleEndian.Uint32(image[at:])) }
	for start, end := 0, 0; start < c.filled(variable); start = end {
		for end < c.filled(variable) && piece(end) == piece(start) {
			end += 4
		}
		row(resetPiece, start, end)
		c.Words(piece(start))
	}

	for i, value := range variable.Init {
		start := i * variable.Type.Size
		switch value.Kind {
		case litmus.CodeAddress:
			row(resetCodeAddress, start, start+1)
			c.Distance(c.start, c.labels[value.Thread][value.Name])
		case litmus.Address:
			kind := resetAddress
			if c.addressSize == 4 {
				kind = resetAddress32
			}
			row(kind, start, start+1)
			c.Words(c.offsetOf(l, value))
		}
	}
}

// offsetOf returns where an address points, from the start of a run's variables.
func (c *compiler) offsetOf(l *layout, address litmus.Value) int {
	return l.offsets[c.Program.Variable(address.Name)] + int(address.Int)
}

// A region is the plan of one team's memory.
type region struct {
	key, table, stateBytes, blockSize int // within a block
	team, settings, arena, size       int
}

func (c *compiler) planRegion() error {
	r, threads := &c.region, len(c.threads)
	sizes := c.sizes
	r.key = columns + c.key.columns*columnSize
	r.table = arith.AlignUp(r.key+c.key.bytes, lineSize)
	r.stateBytes = min(MaxStates*arith.AlignUp(entryKey.Offset()+c.key.bytes, 8), sizes.stateBytes, 16*sizes.stateBytes/threads)
	r.blockSize = arith.AlignUp(r.table+bucketBytes+r.stateBytes, sizes.blockUnit)

	r.team = threads * r.blockSize
	r.settings = r.team + teamFlags + threads*lineSize
	r.arena = arith.AlignUp(r.settings+arms*settingBytes(c.Program)+gap, 4096)
	for _, l := range c.layouts {
		r.size = max(r.size, arith.AlignUp(r.arena+l.size, blockAlign))
	}
	if c.heap = sizes.firstTeam + r.size; c.heap > c.options.heap() {
		return fmt.Errorf("the test needs %d KiB of memory, and the limit is %d KiB", c.heap>>10, c.options.heap()>>10)
	}
	return nil
}
