package judge

import "github.com/concord-verify/concord/litmus"

// Allowed returns the states that the model allows, and whether it forbids all others.
func (c *Case) Allowed() (states []litmus.State, complete bool) {
	if c.err != nil {
		return nil, false
	}
	return c.allowed.States, c.doubt() == nil
}
