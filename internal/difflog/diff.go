// Package difflog holds the JSON records of diff and fuzz. Each command prints
// a head, and ends with a result.
package difflog

import (
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A Head is the first line of diff.
type Head struct {
	DUT       string   `json:"dut"`
	REF       string   `json:"ref"`
	ISA       string   `json:"isa"`
	Profile   string   `json:"profile"`
	Always    []string `json:"everyInstruction"`
	Sometimes []string `json:"atIntervals"`
	Never     []string `json:"notCompared"`
	Notes     []string `json:"notes,omitempty"`
	// Image is the file that the cores run, or the snapshot that they resume.
	Image string `json:"image,omitempty"`
}

// HeadOf returns the head of a session.
func HeadOf(c *lockstep.Coverage, image string) Head {
	return Head{c.DUT, c.REF, c.ISA.String(), c.Profile, c.Always.Names(), c.Sometimes.Names(), c.Never.Names(), c.Notes, image}
}

// Serial is a line that the guest printed.
type Serial struct {
	Serial string `json:"serial"`
}

// An Outcome says how a comparison ended.
type Outcome string

// The outcomes.
const (
	Matched    Outcome = "match"
	Mismatched Outcome = "mismatch"
	Failed     Outcome = "error"
)

// An End says how a guest stopped, on cores that agree.
type End string

// The ends.
const (
	Limit       End = "limit"
	Until       End = "until"
	GoodTrap    End = "good trap"
	Reset       End = "reset"
	BadTrap     End = "bad trap"
	Abort       End = "abort"
	Interrupted End = "interrupted" // only of emu
)

// EndOf returns the end for a board's stop and exit code. A board that is still running has met the limit.
func EndOf(stop board.Stop, code uint64) End {
	if stop == board.Exited && code != 0 {
		return BadTrap
	}
	return map[board.Stop]End{
		board.Running: Limit, board.Cancelled: Interrupted, board.AtBreakpoint: Interrupted,
		board.Printed: Until, board.Exited: GoodTrap, board.Rebooted: Reset, board.Stuck: Abort,
	}[stop]
}

// A Result is the last line of diff.
type Result struct {
	Result   Outcome           `json:"result"`
	End      End               `json:"end,omitempty"`
	Code     uint64            `json:"code,omitempty"`
	Why      string            `json:"why,omitempty"`
	Compared uint64            `json:"compared"`
	Adopted  map[string]uint64 `json:"adopted"`
	Seconds  float64           `json:"seconds"`
	// Missed is the text of -until or -expect, if the guest ended without printing it.
	Missed   string    `json:"missed,omitempty"`
	Mismatch *Mismatch `json:"mismatch,omitempty"`
}

// Adopted returns how often each rule for legal differences was used.
func Adopted(counts lockstep.Counts) map[string]uint64 {
	used := map[string]uint64{}
	for rule, n := range counts {
		if n > 0 {
			used[lockstep.Rule(rule).String()] = n
		}
	}
	return used
}
