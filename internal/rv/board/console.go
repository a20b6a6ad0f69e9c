package board

import (
	"bytes"
	"context"
	"io"
	"time"
)

// A Cue is a step of a dialogue with the guest: wait until it prints Expect, then type Send.
type Cue struct{ Expect, Send string }

// A Console is the terminal on all of a board's serial ports.
type Console struct {
	// Output gets what the guest prints. What it prints again after a rewind is left out.
	Output io.Writer
	// Keys, if not nil, brings what the user types. It is the one way in which two runs can differ.
	Keys <-chan []byte
	// Patient makes a guest that waits for a key do so in real time, and not race through its timer interrupts.
	Patient bool

	cues    []Cue
	until   []byte
	shown   uint64 // the number of bytes ever printed
	unshown []byte // the last of those, which Output is yet to get
	typed   func()
	reached func()
	consoleState
}

type consoleState struct {
	printed  uint64
	cue      int    // the next one
	recent   []byte // the end of what was printed since the last cue
	input    []byte
	finished bool // the text that stops the run has been printed
}

func (s consoleState) clone() consoleState {
	s.recent, s.input = bytes.Clone(s.recent), bytes.Clone(s.input)
	return s
}

// Script sets a dialogue, and the text that stops the run when it is printed after that. Either may be empty.
func (c *Console) Script(cues []Cue, until string) {
	c.cues, c.until, c.cue, c.recent, c.finished = cues, []byte(until), 0, nil, false
	c.follow()
}

// TakeOver connects the console as another is, with the rest of its script.
func (c *Console) TakeOver(other *Console) {
	c.Output, c.Keys, c.Patient = other.Output, other.Keys, other.Patient
	c.Script(other.cues[other.cue:], string(other.until))
}

// Put prints a byte.
func (c *Console) Put(b byte) {
	if c.printed++; c.printed > c.shown {
		c.shown = c.printed
		c.unshown = append(c.unshown, b)
	}
	if awaited := len(c.awaited()); awaited > 0 {
		if len(c.recent) >= 2*awaited {
			c.recent = append(c.recent[:0], c.recent[len(c.recent)-awaited:]...)
		}
		c.recent = append(c.recent, b)
		c.follow()
	}
	if len(c.unshown) >= 64<<10 {
		c.Flush()
	}
}

// awaited returns the text that the guest should print next.
func (c *Console) awaited() []byte {
	if c.cue < len(c.cues) {
		return []byte(c.cues[c.cue].Expect)
	}
	return c.until
}

// Awaited returns the text of the script that the guest has yet to print, if any.
func (c *Console) Awaited() string {
	if c.finished {
		return ""
	}
	return string(c.awaited())
}

// follow acts on what the guest has printed.
func (c *Console) follow() {
	for ; bytes.HasSuffix(c.recent, c.awaited()); c.cue++ {
		if c.recent = c.recent[:0]; c.cue >= len(c.cues) {
			if len(c.until) > 0 {
				c.finished = true
				c.reached()
			}
			return
		}
		c.Type([]byte(c.cues[c.cue].Send))
	}
}

// Type adds to the guest's input.
func (c *Console) Type(text []byte) {
	if len(text) > 0 {
		c.input = append(c.input, text...)
		c.typed()
	}
}

// poll takes the keys that have come, once the guest has read the earlier ones.
func (c *Console) poll() {
	if c.Keys != nil && !c.Ready() {
		select {
		case keys, open := <-c.Keys:
			c.take(keys, open)
		default:
		}
	}
}

// await waits for keys, and reports whether they or the end of the context came early.
func (c *Console) await(ctx context.Context, limit time.Duration) (waited time.Duration, early bool) {
	if c.Keys == nil || c.Ready() {
		return 0, false
	}
	start, timer := time.Now(), time.NewTimer(limit)
	defer timer.Stop()
	select {
	case keys, open := <-c.Keys:
		c.take(keys, open)
		early = open
	case <-ctx.Done():
		early = true
	case <-timer.C:
	}
	return time.Since(start), early
}

func (c *Console) take(keys []byte, open bool) {
	if !open {
		c.Keys = nil
	}
	c.Type(keys)
}

// Ready reports whether a typed byte waits.
func (c *Console) Ready() bool { return len(c.input) > 0 }

// Get takes the next typed byte, or returns 0.
func (c *Console) Get() (b byte) {
	if c.Ready() {
		b, c.input = c.input[0], c.input[1:]
	}
	return b
}

// Flush gives Output what has been printed. A guest cannot tell if that fails.
func (c *Console) Flush() {
	if len(c.unshown) > 0 && c.Output != nil {
		_, _ = c.Output.Write(c.unshown)
	}
	c.unshown = c.unshown[:0]
}
