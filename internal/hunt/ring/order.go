package ring

import (
	"github.com/concord-verify/concord/internal/chance"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/trace"
)

// ordered returns two loads or two stores that the model keeps in order. On
// x86 that takes nothing.
func (c composer) ordered(first, second Step) Body {
	if c.isStrong {
		return Body{first, second}
	}
	return c.linked(first, second)
}

// linked joins two accesses by a dependency, by acquire and release, or by a fence.
func (c composer) linked(first, second Step) Body {
	switch way := c.IntN(3); {
	case way == 0 && first.Reads():
		second.Dependency = chance.OneOf(c.Rand, c.features.Dependencies...)
		if second.Dependency == racy.ByData && !second.Writes() {
			second.Dependency = racy.ByAddress
		}
	case way <= 1 && !c.isStrong:
		first, second = c.annotated(first), c.annotated(second)
	default:
		return Body{first, {Op: racy.Op{Kind: racy.Fence, Orders: c.fence(pairOf(first, second))}}, second}
	}
	return Body{first, second}
}

// fence returns one that orders a pair. A store before a load mostly gets the
// full fence, as it does in programs.
func (c composer) fence(pair trace.Orders) (orders trace.Orders) {
	if pair == trace.WriteRead && c.chance(75) {
		return trace.Full
	}
	for orders&pair == 0 {
		orders = chance.OneOf(c.Rand, c.features.Fences...)
	}
	return orders
}

// pairOf returns the pair that a fence must order, to be of use between two accesses.
func pairOf(first, second Step) trace.Orders {
	switch {
	case first.Writes() && second.Reads():
		return trace.WriteRead
	case first.Writes():
		return trace.WriteWrite
	case second.Reads():
		return trace.ReadRead
	}
	return trace.ReadWrite
}

// annotated makes an access acquire or release: mostly in the first way that it can, which is the usual one.
func (c composer) annotated(step Step) Step {
	if ways := c.features.Flags[step.Kind]; len(ways) > 0 {
		step.Flags = chance.OneOf(c.Rand, ways[0], chance.OneOf(c.Rand, ways...))
	}
	return step
}
