package room

import (
	"runtime"
	"runtime/debug"
	"sync"
)

var delay, seldom sync.Once

// DelayCollection puts off the program's first garbage collection until its heap
// is about 64 MB. Room that is never touched counts as heap, and would otherwise
// make a short job pay for collections that free nothing.
func DelayCollection() {
	delay.Do(func() {
		usual := debug.SetGCPercent(1600)
		runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
	})
}

// CollectSeldom suits a job that makes much garbage and keeps little, where
// collections would take a fifth of the time. The heap may grow to five times
// what is alive, but by only 64 MB or a half once that is much.
func CollectSeldom() { seldom.Do(func() { pace(mostGrowth) }) }

// How far a heap may grow between collections, in percent.
const leastGrowth, mostGrowth = 50, 400

// pace sets the growth, and sets it anew after each collection.
func pace(growth uint64) {
	debug.SetGCPercent(int(growth))
	runtime.AddCleanup(new(*int), func(growth uint64) {
		var heap runtime.MemStats
		runtime.ReadMemStats(&heap)
		const spare = 64 << 20
		alive := heap.NextGC * 100 / (100 + growth)
		pace(min(max(100*spare/alive, leastGrowth), mostGrowth))
	}, growth)
}
