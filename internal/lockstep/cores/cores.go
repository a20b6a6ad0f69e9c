// Package cores lists the kinds of core that can be compared.
package cores

import (
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/lockstep/formal"
	"github.com/concord-verify/concord/internal/lockstep/gdb"
	"github.com/concord-verify/concord/internal/lockstep/library"
	"github.com/concord-verify/concord/internal/lockstep/qemu"
	"github.com/concord-verify/concord/internal/lockstep/spike"
)

var kinds = []*lockstep.Kind{
	lockstep.Builtin,
	qemu.Kind,
	spike.Kind,
	gdb.Kind,
	spike.Log,
	library.Kind,
	formal.Stream,
	formal.Bench,
}

// Usage lists the kinds, as they are written.
func Usage() string {
	var names []string
	for _, k := range kinds {
		names = append(names, usage(k))
	}
	return strings.Join(names, ", ")
}

func usage(k *lockstep.Kind) string { return strings.TrimSuffix(k.Name+":"+k.Arg, ":") }

// Parse reads a core such as qemu or log:run.log, and returns its kind and the text after the colon.
func Parse(text string) (kind *lockstep.Kind, arg string, err error) {
	name, arg, _ := strings.Cut(text, ":")
	for _, k := range kinds {
		if !strings.EqualFold(k.Name, name) {
			continue
		}
		if (arg == "") != (k.Arg == "") {
			return nil, "", fmt.Errorf("expected %s", usage(k))
		}
		return k, arg, nil
	}
	return nil, "", fmt.Errorf("unknown core %q; there are %s", name, Usage())
}
