package target

import (
	"runtime"
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/trace"
)

func TestHuntCatchesAnIgnoredFence(t *testing.T) {
	if runtime.NumCPU() < 2 || host != port.X86_64 {
		t.Skip("only two x86 cores are sure to buffer stores")
	}
	for _, m := range []*port.Machine{port.X86_64, port.AArch64, port.RV64} {
		t.Run(m.Name, func(t *testing.T) {
			ignoreFull := func(op *racy.Op) {
				if op.Orders == trace.Full {
					op.Orders = 0
				}
			}
			arch := archOf(m)
			search, err := hunt.NewSearch(faulty{recorderOn(t, alter(t, m, nil), m), t, ignoreFull}, arch, script.ModelFor(arch), hunt.Choices()[0], 1)
			// QEMU 7.2 has faults of its own, so a test that might meet those proves nothing.
			mayMeetThose := func(op racy.Op) bool {
				return m == port.AArch64 && (op.Flags != 0 || op.Orders == trace.WriteRead|trace.WriteWrite)
			}
			for caught := false; !caught; {
				if err != nil || search.Tests > 2000 {
					t.Fatalf("not caught: %v", err)
				}
				err = search.Round(t.Context(), 4, func(a *hunt.Attempt) bool {
					caught = a.Failed && !slices.ContainsFunc(slices.Concat(a.Test.Threads...), mayMeetThose)
					return !caught
				})
			}
			t.Log("caught by test", search.Tests)
		})
	}
}
