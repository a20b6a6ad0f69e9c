package shrink

import "github.com/concord-verify/concord/internal/script"

// An effort says how much to run on a device. Amounts are in operations.
type effort struct {
	brood    int // the candidates of a round
	trial    int // for each of them
	restart  int // what a fault costs
	patience int // with no smaller test, once the best has a dozen instructions
	budget   int
	// A result has failed so many times at least, and at no lower a rate than the floor.
	confirmations int
	floor         float64
	// isGreedy is set to try only what is smaller than every test that has failed.
	isGreedy bool
}

// The paces of a simulator that is as quick as the built-in one, and of one that declares none.
const quickPace, usualPace = 1_000_000, 10_000

func effortFor(traits script.Traits) effort {
	switch {
	case !traits.Slow: // runs are cheap, and rates come and go with the host's load
		return effort{brood: 24, trial: 30_000, restart: 100_000, patience: 10_000_000, budget: 100_000_000, confirmations: convincing, floor: 2e-4}
	case traits.Pace >= quickPace:
		return effort{brood: 24, trial: 3000, patience: 2_000_000, budget: 16_000_000, confirmations: convincing, floor: 3e-4}
	}
	pace := max(traits.Pace, usualPace)
	return effort{brood: 8, trial: 1000, restart: pace / 2, patience: 5 * pace, budget: 60 * pace, confirmations: 3, floor: 2e-3}
}

// effortForFault is effortFor when the failure is a fault. That ends its trial,
// so it tells little of a rate, and on a slow device it costs as much as many
// trials. There, each fault must bring a smaller test.
func effortForFault(traits script.Traits) effort {
	e := effortFor(traits)
	if traits.Slow && traits.Pace < quickPace {
		e.isGreedy, e.brood, e.confirmations = true, 1, 2
		if traits.Exact {
			e.confirmations = 1
		}
	}
	return e
}
