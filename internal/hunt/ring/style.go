package ring

// A style is a taste in tests: the weights of each choice, and chances in
// percent. No one mix suits every race, so tests take the styles in turn.
type style struct {
	// cycles is about how long a run takes, and runs the fewest on a slow device.
	cycles, runs int
	// bred is the chance that a ring comes from a champion.
	bred int

	// Of a ring:
	threads            [len(ringSizes)]int
	lines              [len(lineCounts)]int
	stacked, two, led  int
	readsOnly          bool // its second body
	motifs             [motifs]int
	parts              [len(partCounts)]int // the motifs in a body
	otherWord          int
	longestScan, burst int
	scanWrites         int

	// Of a probe:
	misses                [5]int // ahead of the late load
	places                [len(missPlaces)]int
	same, warmed, spilled int
}

var (
	ringSizes  = [...]int{2, 3, 4, 8}
	lineCounts = [...]int{1, 2, 3, 4, 8}
	partCounts = [...]int{1, 2, 3, 5}
	missPlaces = [...]Place{Hot, Cold, Far}
)

// mixed has some of everything, and the others start from it.
var mixed = style{
	cycles: 1500, runs: 1, bred: 70,
	threads: [...]int{4, 2, 4, 2}, lines: [...]int{2, 9, 3, 2, 2}, stacked: 20, two: 70, led: 15,
	motifs: [...]int{probe: 30, publish: 25, scan: 20, pair: 20, single: 25, crowd: 10, bounce: 10, burst: 4},
	parts:  [...]int{1, 2, 3, 4}, otherWord: 20, longestScan: 8, burst: 30, scanWrites: 30,
	misses: [...]int{2, 3, 3, 2, 1}, places: [...]int{1, 1, 1}, same: 60, warmed: 40, spilled: 15,
}

func (s style) with(change func(*style)) *style {
	s.bred, s.otherWord, s.two, s.same = 25, 7, 80, 85
	change(&s)
	return &s
}

var (
	// scanning has many free loads in flight on lines that others write.
	scanning = mixed.with(func(s *style) {
		s.cycles, s.stacked, s.led, s.longestScan, s.scanWrites = 1100, 10, 30, 50, 15
		s.motifs = [motifs]int{scan: 100, publish: 4, probe: 1, pair: 1, single: 1}
		s.places, s.same = [...]int{2, 1, 0}, 50
	})
	// probing has early loads on lines that change hands all the time.
	probing = mixed.with(func(s *style) {
		s.cycles, s.stacked, s.led, s.longestScan, s.scanWrites = 550, 10, 5, 24, 50
		s.threads, s.lines = [...]int{2, 1, 4, 3}, [...]int{1, 12, 3, 2, 1}
		s.motifs = [motifs]int{probe: 150, scan: 100, publish: 45, single: 25, pair: 6, bounce: 4, burst: 2}
		s.misses, s.places, s.warmed = [...]int{2, 7, 6, 4, 1}, [...]int{15, 3, 1}, 75
	})
	// crowding overflows one set of the shared cache.
	crowding = mixed.with(func(s *style) {
		s.cycles, s.stacked, s.led, s.longestScan, s.scanWrites = 1300, 85, 5, 5, 80
		s.threads, s.lines, s.parts = [...]int{3, 1, 6, 1}, [...]int{2, 12, 1, 1, 1}, [...]int{1, 1, 3, 10}
		s.motifs = [motifs]int{probe: 85, publish: 40, crowd: 35, single: 25, bounce: 35, scan: 10, pair: 6}
		s.misses, s.places, s.warmed, s.spilled = [...]int{1, 6, 6, 5, 4}, [...]int{1, 1, 14}, 55, 5
	})
	// spilling makes the private caches give up lines of their own accord.
	spilling = mixed.with(func(s *style) {
		s.cycles, s.stacked, s.led, s.scanWrites = 1100, 10, 5, 15
		s.lines, s.parts = [...]int{4, 10, 2, 2, 1}, [...]int{1, 5, 2, 10}
		s.motifs = [motifs]int{probe: 130, bounce: 65, scan: 10, publish: 6, crowd: 6, single: 5, pair: 3, burst: 2}
		s.places, s.warmed, s.spilled = [...]int{10, 3, 1}, 10, 85
	})
	// ordering closes short cycles through fences, dependencies and atomics.
	ordering = mixed.with(func(s *style) {
		s.cycles, s.stacked, s.two, s.led = 1000, 0, 40, 15
		s.threads, s.lines, s.parts = [...]int{6, 2, 1, 0}, [...]int{1, 12, 3, 1, 0}, [...]int{6, 3, 1, 0}
		s.motifs = [motifs]int{pair: 10, single: 1}
	})
	// counting has one thread store as fast as it can while the rest watch,
	// until whatever counts its stores runs over.
	counting = mixed.with(func(s *style) {
		s.cycles, s.runs, s.bred, s.stacked, s.two, s.led, s.readsOnly = 2700, 3, 0, 0, 100, 100, true
		s.threads, s.parts, s.burst, s.scanWrites = [...]int{0, 0, 0, 1}, [...]int{0, 0, 1, 2}, 200, 0
		s.motifs = [motifs]int{burst: 8, publish: 5, probe: 1, scan: 1}
		s.places, s.warmed, s.spilled = [...]int{1, 0, 0}, 20, 0
	})
)

// A hunt starts with its cheapest styles, and then repeats the rota.
var (
	opening = []*style{
		scanning, probing, crowding, crowding, scanning, crowding, spilling, crowding, scanning, probing, spilling, ordering,
		probing, crowding, spilling, probing, &mixed, probing, spilling, crowding, probing, scanning, spilling, ordering, probing,
	}
	rota = []*style{scanning, crowding, ordering, probing, &mixed, spilling, ordering, crowding, &mixed, counting}
)

// styleOf returns the style of a hunt's nth test. A fast device gives every other test to ordering.
func styleOf(n int, isSlow bool) *style {
	if !isSlow {
		if n%2 == 0 {
			return ordering
		}
		n /= 2
	}
	if n < len(opening) {
		return opening[n]
	}
	return rota[(n-len(opening))%len(rota)]
}
