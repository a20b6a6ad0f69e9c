package harness

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/script"
)

// A Compiled is a script as machine code, for a recording module.
type Compiled struct {
	*script.Script
	code  []byte
	arena int
	shift uint32   // from one copy of the cells to the next, or 0
	cells []uint32 // the offset of each in the arena
	parts []part
	// finals is the most final values that a thread reads after a run.
	finals int
}

// A part says where the values in a thread's log belong, by their index in Slots.
type part struct {
	slots, finals []int32
	stamps        int
}

// The skew, in cycles, of a scene that has none.
const usualSkew, leanSkew = 200, 60

// A scriptCompiler builds one script after another, in the same memory.
type scriptCompiler struct {
	*port.Builder
	*Compiled
	options   *Options
	variables []uint32 // the offset of each in the arena
	regions   []uint32
	shares    []share
	uses      []use
	writer    scriptWriter
}

var scriptCompilers sync.Pool

// CompileScript builds a script for an arena of span bytes. Any error is a [*litmus.Error].
func CompileScript(s *script.Script, m *port.Machine, span uint32, options *Options) (*Compiled, error) {
	c, _ := scriptCompilers.Get().(*scriptCompiler)
	if c == nil || c.Machine != m {
		c = &scriptCompiler{Builder: port.NewBuilder(m)}
	}
	defer scriptCompilers.Put(c)
	c.Reset()
	c.Compiled, c.options = &Compiled{Script: s, parts: make([]part, len(s.Program.Threads))}, options
	if err := c.compile(span); err != nil {
		return nil, locate(s.Program, err)
	}
	return c.Compiled, nil
}

func (c *scriptCompiler) compile(span uint32) error {
	if len(c.parts) == 0 || len(c.parts) > MaxCores {
		return fmt.Errorf("a test that is recorded has 1 to %d threads", MaxCores)
	}
	if err := c.placeVariables(span); err != nil {
		return err
	}
	c.shareCells()
	for id := range c.parts {
		c.finals = max(c.finals, len(c.parts[id].finals))
		if c.options.Timed {
			c.parts[id].stamps = 2
		} else if c.options.Lean && id == 0 {
			c.parts[id].stamps = 1
		}
	}

	// The header and the lists come first, and the header is filled in last.
	head := make([]byte, (trialParts + partFields*field(len(c.parts))).Offset(), 512)
	set := func(thread int, f field, value int) { putField(head, trialParts+partFields*field(thread)+f, value) }
	for id, s := range c.shares {
		for i, list := range [...][]uint32{s.written, s.unwritten, s.lines} {
			set(id, partWritten+field(i), len(head))
			for _, offset := range list {
				head = binary.LittleEndian.AppendUint32(head, offset)
			}
		}
		set(id, partEnd, len(head))
	}
	c.Data(string(head))
	kernels := make([]asm.Label, len(c.parts))
	for id := range kernels {
		kernels[id] = c.Label()
		if err := c.writer.write(c, id, kernels[id]); err != nil {
			return err
		}
	}
	c.Align(64)
	code, err := c.Assemble()
	if err != nil {
		return err
	}

	c.code, head = code.Bytes, code.Bytes
	for id, kernel := range kernels {
		set(id, partKernel, code.Offset(kernel))
		set(id, partStamps, c.parts[id].stamps)
		set(id, partRow, 4*c.row(id))
	}
	for f, value := range [...]int{
		trialEnd: len(c.code), trialShift: int(c.shift), trialWarmup: int(c.Scene.Warmup), trialSkew: c.skewTurns(), trialFinals: 4 * c.finals,
	} {
		putField(head, field(f), value)
	}
	return nil
}

func putField(record []byte, f field, value int) {
	binary.LittleEndian.PutUint64(record[f.Offset():], uint64(value))
}

// row returns the number of values in a row of a thread's log.
func (c *Compiled) row(thread int) int {
	return c.finals + c.parts[thread].stamps + len(c.parts[thread].slots)
}

// skewTurns returns the most turns for a delay, which adds up to a quarter.
// A turn takes a cycle on a fast core, and about three on a simulated one.
func (c *scriptCompiler) skewTurns() int {
	cycles := cmp.Or(c.Scene.Skew, usualSkew)
	if c.options.Lean {
		cycles = cmp.Or(c.Scene.Skew, leanSkew) / 3
	}
	return min(cycles*4/5+1, 1<<16)
}
