package report

import (
	"cmp"
	"path/filepath"
	"strings"
)

// devices returns the name of each entry's device.
//
// Inputs that name the same device and share no test are shards of one run.
// If they do share a test, they may be of different machines, so each gets
// the name of its file too.
func (r *Report) devices() []string {
	named := make([]string, len(r.inputs))
	for _, e := range r.entries {
		if e.Kind == Test {
			named[e.input] = cmp.Or(named[e.input], e.Device)
		}
	}
	short := r.shortPaths()

	type run struct{ device, test string }
	devices, inputOf, shared := make([]string, len(r.entries)), map[run]int{}, map[string]bool{}
	for i, e := range r.entries {
		if devices[i] = e.Device; e.Kind != Test {
			continue
		}
		devices[i] = cmp.Or(e.Device, named[e.input], short[e.input])
		if input, known := inputOf[run{devices[i], e.Name}]; !known {
			inputOf[run{devices[i], e.Name}] = e.input
		} else if input != e.input {
			shared[devices[i]] = true
		}
	}
	for i, e := range r.entries {
		if e.Kind == Test && shared[devices[i]] {
			devices[i] += " (" + short[e.input] + ")"
		}
	}
	return devices
}

// shortPaths returns the bare name of each input, or its path if another has that name.
func (r *Report) shortPaths() []string {
	names, uses := make([]string, len(r.inputs)), map[string]int{}
	for i, in := range r.inputs {
		base := strings.TrimSuffix(filepath.Base(in.Path), ".gz")
		names[i] = cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base)
		uses[names[i]]++
	}
	for i, in := range r.inputs {
		if uses[names[i]] > 1 {
			names[i] = in.Path
		}
	}
	return names
}
