package room

import (
	"runtime"
	"runtime/debug"
	"sync"
)

var delay sync.Once

// DelayCollection puts off the program's first garbage collection until its heap
// is about 64 MB. Room that is never touched counts as heap, and would otherwise
// make a short job pay for collections that free nothing.
func DelayCollection() {
	delay.Do(func() {
		usual := debug.SetGCPercent(1600)
		runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
	})
}
