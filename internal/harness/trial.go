package harness

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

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

// A ScriptCompiler builds one script after another, and gets faster as it goes.
// It is not safe for concurrent use.
type ScriptCompiler struct {
	*Compiled
	machine   *port.Machine
	snippets  *snippets
	text      []byte
	options   *Options
	span      uint32
	variables []uint32 // the offset of each in the arena
	regions   []uint32
	shares    []share
	uses      []use
	writer    scriptWriter
}

// NewScriptCompiler returns a compiler for an arena of span bytes.
func NewScriptCompiler(m *port.Machine, span uint32, options *Options) *ScriptCompiler {
	return &ScriptCompiler{machine: m, snippets: newSnippets(m), span: span, options: options}
}

// Compile builds a script. Any error is a [*litmus.Error].
func (c *ScriptCompiler) Compile(s *script.Script) (*Compiled, error) {
	c.Compiled = &Compiled{Script: s, parts: make([]part, len(s.Program.Threads))}
	if err := c.compile(); err != nil {
		return nil, locate(s.Program, err)
	}
	return c.Compiled, nil
}

func (c *ScriptCompiler) compile() error {
	if len(c.parts) == 0 || len(c.parts) > MaxCores {
		return fmt.Errorf("a test that is recorded has 1 to %d threads", MaxCores)
	}
	if err := c.placeVariables(); err != nil {
		return err
	}
	c.shareCells()
	for id := range c.parts {
		c.parts[id].finals = slices.Clone(c.shares[id].finals)
		c.finals = max(c.finals, len(c.parts[id].finals))
		if c.options.Timed {
			c.parts[id].stamps = 2
		} else if c.options.Lean && id == 0 {
			c.parts[id].stamps = 1
		}
	}

	c.text = append(c.text[:0], make([]byte, (trialParts+partFields*field(len(c.parts))).Offset())...)
	set := func(thread int, f field, value int) { putField(c.text, trialParts+partFields*field(thread)+f, value) }
	for id, s := range c.shares {
		for i, list := range [...][]uint32{s.written, s.unwritten, s.lines} {
			set(id, partWritten+field(i), len(c.text))
			for _, offset := range list {
				c.text = binary.LittleEndian.AppendUint32(c.text, offset)
			}
		}
		set(id, partEnd, len(c.text))
	}
	for id := range c.parts {
		c.pad()
		set(id, partKernel, len(c.text))
		if err := c.writer.write(c, id); err != nil {
			return err
		}
		set(id, partStamps, c.parts[id].stamps)
		set(id, partRow, 4*c.row(id))
	}
	c.pad()
	c.code = slices.Clone(c.text)
	for f, value := range [...]int{
		trialEnd: len(c.code), trialShift: int(c.shift), trialWarmup: int(c.Scene.Warmup), trialSkew: c.skewTurns(), trialFinals: 4 * c.finals,
	} {
		putField(c.code, field(f), value)
	}
	return nil
}

// pad fills the rest of a cache line.
func (c *ScriptCompiler) pad() { c.text = append(c.text, make([]byte, -len(c.text)&63)...) }

func putField(record []byte, f field, value int) {
	binary.LittleEndian.PutUint64(record[f.Offset():], uint64(value))
}

// row returns the number of values in a row of a thread's log.
func (c *Compiled) row(thread int) int {
	return c.finals + c.parts[thread].stamps + len(c.parts[thread].slots)
}

// skewTurns returns the most turns for a delay, which adds up to a quarter.
// A turn takes a cycle on a fast core, and about three on a simulated one.
func (c *ScriptCompiler) skewTurns() int {
	cycles := cmp.Or(c.Scene.Skew, usualSkew)
	if c.options.Lean {
		cycles = cmp.Or(c.Scene.Skew, leanSkew) / 3
	}
	return min(cycles*4/5+1, 1<<16)
}
