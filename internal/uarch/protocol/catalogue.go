package protocol

import (
	"fmt"
	"slices"
	"strings"
)

// A Protocol is a correct design, by name.
type Protocol struct {
	Name, Summary string
	build         func() *Design
}

// Protocols lists the protocols.
var Protocols = []Protocol{
	{"mesi", "two-level MESI with a directory", mesi},
	{"tsocc", "TSO-CC: self-invalidation, filtered by timestamps", tsocc},
}

// A Flaw is a bug in logic that no table holds.
type Flaw uint8

// The flaws, which combine.
const (
	IgnoresEpochs    Flaw = 1 << iota // timestamps are compared whatever their epoch
	ComparesStrictly                  // a timestamp equal to the last one seen counts as old
	IgnoresNotices                    // the load queue keeps only loads of one address in order
	DrainsInAnyOrder                  // the store queue keeps only stores to one line in order
)

// A Bug is a small change to a correct design. It does harm only when its race happens.
type Bug struct {
	Name     string
	Protocol string // empty for a bug of the core, which goes with any
	Summary  string
	edit     func(*Design)
}

// Fits reports whether the bug goes with a protocol.
func (b Bug) Fits(protocol string) bool { return b.Protocol == "" || b.Protocol == protocol }

// Bugs lists the 11 bugs of McVerSi (Elver and Nagarajan, HPCA 2016).
var Bugs = []Bug{
	{"mesi-is-inv", "mesi", "data that an invalidation has overtaken completes any load", func(d *Design) {
		d.Tables[L1].with(
			rule{"IS_I", on(DataS), "I", do(takeData, read)},
			rule{"IS_I", on(PeerS), "I", do(takeData, read, tell(Unblock))})
	}},
	{"mesi-sm-inv", "mesi", "the load queue is not told of an invalidation during an upgrade", withoutNotice("SM", Inv)},
	{"mesi-e-inv", "mesi", "the load queue is not told when the L2 recalls an exclusive line", withoutNotice("E", Inv)},
	{"mesi-m-inv", "mesi", "the load queue is not told when the L2 recalls a modified line", withoutNotice("M", Inv)},
	{"mesi-s-replacement", "mesi", "the load queue is not told when a shared line is replaced", withoutNotice("S", Replace)},
	{"mesi-putx-race", "mesi", "an L1 that has handed on an evicted line forgets that its PutX is in flight", func(d *Design) {
		for _, event := range on(Inv, FwdS, FwdX) {
			d.cell(L1, "M_I", event).Next = d.Tables[L1].state("I")
		}
		d.Tables[L2].with(rule{mesiAcksOldPuts, on(OldPut), same, nil})
	}},
	{"mesi-replace-race", "mesi", "the L2 drops the data of a line that it and the owner evict at once", func(d *Design) {
		d.Tables[L2].with(rule{"MCT_I", on(EvictedData), "NP", nil})
	}},
	{"tsocc-no-epoch-ids", "tsocc", "a timestamp reset that races with data makes new writes look old", flawed(IgnoresEpochs)},
	{"tsocc-compare", "tsocc", "self-invalidation compares timestamps with > in place of >=", flawed(ComparesStrictly)},
	{"lq-no-tso", "", "the load queue does not replay early loads whose line is lost", flawed(IgnoresNotices)},
	{"sq-no-fifo", "", "stores to different lines leave the store queue in any order", flawed(DrainsInAnyOrder)},
}

func flawed(flaw Flaw) func(*Design) { return func(d *Design) { d.Flaws |= flaw } }

func withoutNotice(state string, event Event) func(*Design) {
	return func(d *Design) {
		cell := d.cell(L1, state, event)
		cell.Actions = slices.DeleteFunc(cell.Actions, func(a Action) bool { return a == notify })
	}
}

func (d *Design) cell(level Level, state string, event Event) *Cell {
	return d.Cell(Position{level, d.Tables[level].state(state), event})
}

// Open returns a new design from the name of a protocol, with a + before
// each of any bugs, as in mesi+mesi-is-inv.
func Open(name string) (*Design, error) {
	words := strings.Split(strings.ToLower(name), "+")
	i := slices.IndexFunc(Protocols, func(p Protocol) bool { return p.Name == words[0] })
	if i < 0 {
		return nil, fmt.Errorf("unknown protocol %q", words[0])
	}
	design := Protocols[i].build()
	for _, word := range words[1:] {
		i := slices.IndexFunc(Bugs, func(b Bug) bool { return b.Name == word })
		if i < 0 {
			return nil, fmt.Errorf("unknown bug %q", word)
		}
		if !Bugs[i].Fits(words[0]) {
			return nil, fmt.Errorf("%s is a bug of %s, not of %s", word, Bugs[i].Protocol, words[0])
		}
		Bugs[i].edit(design)
	}
	return design, nil
}
