// Package cores lists the kinds of core that can be compared.
package cores

import (
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/lockstep"
)

var kinds = []*lockstep.Kind{
	lockstep.Builtin,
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
