package model

import "slices"

// ForDevices returns the options for judging real devices. They allow what
// the architectures permit and herd7 leaves out by default, so that no
// correct device is blamed: a store-exclusive may succeed at another address
// than that of its load.
func (o Options) ForDevices() Options {
	o.Variants = append(slices.Clone(o.Variants), "lrscdiffok")
	return o
}
