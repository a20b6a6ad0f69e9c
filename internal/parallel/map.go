// Package parallel spreads work over the cores, and keeps its order.
package parallel

import (
	"iter"
	"runtime"
	"sync"
)

// Map yields work(x) for each x of in, in order. It works ahead of its
// consumer on all cores, by a bounded number of items. Work that is under way
// when the consumer stops is waited for.
func Map[In, Out any](in iter.Seq[In], work func(In) Out) iter.Seq[Out] {
	return func(yield func(Out) bool) {
		workers := runtime.GOMAXPROCS(0)
		if workers == 1 {
			in(func(x In) bool { return yield(work(x)) })
			return
		}

		type task struct {
			in  In
			out chan Out
		}
		ahead := 16 * workers
		tasks, stop := make(chan task, ahead), make(chan struct{})
		var running sync.WaitGroup
		defer running.Wait()
		defer close(tasks)
		defer close(stop)
		for range workers {
			running.Go(func() {
				for t := range tasks {
					select {
					case <-stop:
					default:
						t.out <- work(t.in)
					}
				}
			})
		}

		var waiting []chan Out
		for x := range in {
			t := task{x, make(chan Out, 1)}
			tasks <- t
			if waiting = append(waiting, t.out); len(waiting) == ahead {
				if !yield(<-waiting[0]) {
					return
				}
				waiting = waiting[1:]
			}
		}
		for _, out := range waiting {
			if !yield(<-out) {
				return
			}
		}
	}
}
