package lockstep

import (
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// This file has what a caller needs to make programs for a session, or to compare cores in its own way.

// Config returns that of the built-in hart which takes the leader's steps.
func (s *Session) Config() rv.Config {
	config := s.lead.config
	config.Choices = s.lead.profile.Choices
	if s.NoPMP {
		config.PMPEntries = 0
	}
	return config
}

// Repeats reports whether Run can be called more than once.
func (s *Session) Repeats() bool { return !s.once() }

// MismatchAfter returns differences that were seen after the instruction of an index, and were not there before that of since.
func MismatchAfter(isa riscv.ISA, since, index uint64, step rv.Commit, differences []Difference) *Mismatch {
	return &Mismatch{Index: index, Since: since, Step: step, Differences: differences[:min(len(differences), mostDifferences)], isa: isa}
}
