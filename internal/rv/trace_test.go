package rv

import "testing"

// TestTraceAgreesWithStep holds each effect of random code against the record of its step.
func TestTraceAgreesWithStep(t *testing.T) {
	traced := 0
	for seed := uint64(0); traced < 300_000; seed++ {
		f := newFuzz(t, interpreting, seed)
		config := f.fast.config
		config.Traced = true
		f.fast = interpreting.start(t, config, fuzzSize)
		image := f.image()
		f.both(func(h *Hart) {
			h.Follows, h.PC = true, codeAt
			h.memory.Write(ramBase, image)
		})
		for burst := range 2000 {
			if burst%8 == 0 {
				f.shake()
			}
			var c Commit
			for _, got := range f.fast.Trace() {
				if f.plain.Step(&c); c.Trapped {
					t.Fatalf("seed %d: the trace holds a trap at %#x", seed, c.PC)
				}
				want := Effect{PC: c.PC, Value: c.Value, Dest: c.Dest, Size: c.Store.Size}
				if bytes := uint64(1)<<(8*uint(got.Size)) - 1; got.Size != 0 {
					want.Value, want.Physical, want.Before = c.Store.Value, c.Store.Physical, c.Replaced
					got.Value, got.Before = got.Value&bytes, got.Before>>(got.Physical%8*8)&bytes
				} else if got.Physical, got.Before = 0, 0; got.Dest == 0 {
					got.Value = c.Value
				}
				if traced++; got != want {
					t.Fatalf("seed %d: got %#x, want %#x\n%s", seed, got, want, listing(f.plain, c.PC))
				}
			}
			f.both(func(h *Hart) { h.Step(&c) })
			if difference := differ(f.plain, f.fast); difference != "" {
				t.Fatalf("seed %d: %s", seed, difference)
			}
		}
	}
}
