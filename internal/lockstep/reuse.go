package lockstep

import "github.com/concord-verify/concord/internal/rv"

// This file has what a caller needs to make programs for a session.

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
