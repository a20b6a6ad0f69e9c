package script

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/litmus"
)

// AddressLimit is above every address that a test may give.
const AddressLimit = 1 << 39

// AppendAddresses adds the line that gives each variable an address.
func AppendAddresses(meta []litmus.Meta, memory []litmus.Variable, addresses []uint64) []litmus.Meta {
	if len(memory) == 0 {
		return meta
	}
	text := make([]byte, 0, len(",m0000=0x000000")*len(memory))
	for i := range memory {
		text = strconv.AppendUint(append(append(append(text, ','), memory[i].Name...), "=0x"...), addresses[i], 16)
	}
	return append(meta, litmus.Meta{Key: "Addresses", Value: string(text[1:])})
}

// Addresses reads a line such as Addresses=x=0x40,y=0x2040, by index into
// the program's Memory. Any error is a [*litmus.Error].
func Addresses(p *litmus.Program) (map[int]uint64, error) {
	fail := func(format string, args ...any) (map[int]uint64, error) {
		return nil, &litmus.Error{File: p.Test.File, Err: fmt.Errorf("in Addresses=, "+format, args...)}
	}
	type span struct {
		variable   int
		start, end uint64
	}
	text, _ := p.Test.Lookup("Addresses")
	count := min(strings.Count(text, "="), len(p.Memory))
	fixed, spans, v := make(map[int]uint64, count), make([]span, 0, count), -1
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		name, number, _ := strings.Cut(item, "=")
		name = strings.TrimSpace(name)
		address, err := strconv.ParseUint(strings.TrimSpace(number), 0, 64)
		if err != nil || address >= AddressLimit {
			return fail("expected a variable, = and an address below %#x, found %+.48q", uint64(AddressLimit), item)
		}
		if v++; v == len(p.Memory) || p.Memory[v].Name != name { // they mostly come in order
			v = p.Variable(name)
		}
		if v == len(p.Memory) || p.Memory[v].Name != name {
			return fail("the test has no variable %+.48q", name)
		}
		fixed[v], spans = address, append(spans, span{v, address, address + uint64(p.Memory[v].Size())})
		if len(fixed) < len(spans) {
			return fail("%s has two addresses", name)
		}
		if size := p.Memory[v].Type.Size; address%uint64(size) != 0 {
			return fail("that of %s must be a multiple of %d", name, size)
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.start, b.start), a.variable-b.variable) })
	for i := 1; i < len(spans); i++ {
		if a, b := spans[i-1], spans[i]; a.end > b.start {
			return fail("%s overlaps %s", p.Memory[a.variable].Name, p.Memory[b.variable].Name)
		}
	}
	return fixed, nil
}
