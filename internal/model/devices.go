package model

import "slices"

// ForDevices returns the options for judging real devices. They allow what
// the architectures permit and herd7 leaves out by default, so that no
// correct device is blamed. A store-exclusive may succeed at another address
// than that of its load, and an LDXP of X registers may read them apart unless
// its STXP succeeds. The operand of a RISC-V AMO is no address dependency.
//
// They also forbid what only herd7 allows: that an x86 instruction with no lock
// reads a write which overwrites its own.
func (o Options) ForDevices() Options {
	o.Variants = append(slices.Clone(o.Variants), "lrscdiffok", "tornpairs", "amodata", "readfirst")
	return o
}
