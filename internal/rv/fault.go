package rv

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Fault is a bug that is planted to prove that a set-up would catch it.
type Fault struct {
	Kind FaultKind
	From uint64 // the number of steps before it begins
}

// A FaultKind is what goes wrong.
type FaultKind uint8

// The kinds.
const (
	NoFault FaultKind = iota
	WrongResult
	WrongLoad
	WrongStore
	LostStore
	WrongBranch
	WrongFloat
	LostFlags
	LostCSRWrite
	WrongCause
	WrongEPC
	WrongPrivilege
	LostTrap
	SkippedPMP
	SkippedPermission
	FalseSC
)

// A FaultDescription is a kind's name and effect.
type FaultDescription struct{ Name, Effect string }

// Faults describes each kind.
var Faults = [...]FaultDescription{
	NoFault:           {"none", "nothing goes wrong"},
	WrongResult:       {"wrong-result", "integer arithmetic flips bit 2 of its result"},
	WrongLoad:         {"wrong-load", "a load from memory flips bit 0"},
	WrongStore:        {"wrong-store", "a store flips bit 0"},
	LostStore:         {"lost-store", "a store retires but never reaches memory"},
	WrongBranch:       {"wrong-branch", "a branch goes the other way"},
	WrongFloat:        {"wrong-float", "floating-point arithmetic flips the last bit of its result"},
	LostFlags:         {"lost-fflags", "floating-point arithmetic raises no flag"},
	LostCSRWrite:      {"lost-csr-write", "a write to a CSR has no effect"},
	WrongCause:        {"wrong-cause", "an exception reports the cause 24"},
	WrongEPC:          {"wrong-epc", "a trap saves the address of the next instruction"},
	WrongPrivilege:    {"wrong-privilege", "mret and sret stay in their own mode"},
	LostTrap:          {"lost-trap", "an illegal instruction does nothing"},
	SkippedPMP:        {"skipped-pmp", "PMP allows every access"},
	SkippedPermission: {"skipped-permission", "a valid page allows every access"},
	FalseSC:           {"false-sc", "sc succeeds with no reservation"},
}

// ParseFault reads a name, which @N may follow to begin after N steps.
func ParseFault(text string) (f Fault, err error) {
	name, from, delayed := strings.Cut(text, "@")
	kind := slices.IndexFunc(Faults[:], func(d FaultDescription) bool { return strings.EqualFold(d.Name, name) })
	if kind < 0 {
		var names []string
		for _, d := range Faults[1:] {
			names = append(names, d.Name)
		}
		return f, fmt.Errorf("unknown fault %q; there are %s", name, strings.Join(names, ", "))
	}
	if f.Kind = FaultKind(kind); delayed {
		if f.From, err = strconv.ParseUint(from, 0, 64); err != nil {
			return f, fmt.Errorf("expected a number of instructions after the @ of %q", text)
		}
	}
	return f, nil
}

func (f Fault) String() string {
	if f.From == 0 {
		return Faults[f.Kind].Name
	}
	return fmt.Sprint(Faults[f.Kind].Name, "@", f.From)
}

// suffers reports whether a fault is planted and has begun.
func (h *Hart) suffers(kind FaultKind) bool {
	return h.config.Fault.Kind == kind && h.Steps >= h.config.Fault.From
}
