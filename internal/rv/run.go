package rv

import (
	"math"
	"slices"
)

// fewSteps are not worth translating.
const fewSteps = 16

// Run takes up to n steps, as Step would. It cannot be interrupted, so callers
// keep n to a few million.
func (h *Hart) Run(n uint64) Stop {
	h.limit = h.Steps + min(n, math.MaxInt64/2)
	quickly := h.config.Fault.Kind == NoFault && n >= fewSteps
	for h.Steps < h.limit {
		if cause, due := h.due(); due {
			h.Interrupt(cause, &h.unread)
		}
		if quickly && h.jit != nil {
			quickly = h.runCompiled()
		} else if quickly {
			quickly = h.interpret()
		}
		if h.Steps == h.limit {
			break
		}
		if slices.Contains(h.breakpoints, h.PC) || h.Screen != nil && h.Screen() {
			return AtBreakpoint
		}
		if h.execute(&h.unread); h.unread.Stop != Ran {
			return h.unread.Stop
		} else if h.Screen != nil && h.unread.Trapped {
			return AtBreakpoint
		}
	}
	return Ran
}

// Step takes an interrupt that is due, or else runs one instruction, and
// records it in c. It never waits: wfi retires.
func (h *Hart) Step(c *Commit) {
	if cause, due := h.due(); due {
		h.Interrupt(cause, c)
	} else {
		h.execute(c)
	}
}
