package target

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// A kind is a family of targets, whose names are the same up to any colon.
type kind struct {
	name string
	// open gets what follows the colon.
	open func(ctx context.Context, rest string, options Options) (Target, error)
	// list says what the kind offers on this machine.
	list func() []Info
}

var kinds = []kind{
	{"native", openNative, listNative},
	{"qemu", openQEMU, listQEMU},
	{"qemu-system", openQEMUSystem, listQEMUSystem},
	{"exec", openExec, listExec},
	{"bare", openBare, listBare},
	{"ssh", openSSH, listSSH},
	{"gem5", openGem5, listGem5},
	{"sim", openSimulator, listSimulators},
}

// Open returns the target with a name. [List] has the names. The context ends
// only the wait for a target that connects or boots.
func Open(ctx context.Context, name string, options Options) (Target, error) {
	family, rest, _ := strings.Cut(name, ":")
	for _, k := range kinds {
		if k.name != family {
			continue
		}
		if s := options.Sim; family != "sim" && (len(s.Parameters) > 0 || s.Executions || s.Messages) {
			return nil, errors.New("the simulator's flags need a simulator, as in -target sim:mesi")
		}
		if family != "gem5" && !reflect.ValueOf(options.Gem5).IsZero() || family != "ssh" && !reflect.ValueOf(options.SSH).IsZero() {
			return nil, errors.New("the flags of gem5 need -target gem5, and those of ssh -target ssh:HOST")
		}
		if err := checkBoard(family, options); err != nil {
			return nil, err
		}
		return k.open(ctx, rest, options)
	}
	return nil, fmt.Errorf("unknown target %q; `concord targets` lists them", name)
}

// List returns the targets, and then each simulator with each of its bugs.
func List() (list []Info) {
	for _, k := range kinds {
		list = append(list, k.list()...)
	}
	return list
}
