package batch

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/litmus"
)

// FuzzListed checks that each line of a list is reported with its place, or
// makes a test that can be read and whose condition SC forbids.
func FuzzListed(f *testing.F) {
	f.Add(uint8(0), "SB: PodWR Fre MFencedWR Fre\n# none\nPodWW Rfi PodRR A Fre PodWW Coe")
	f.Add(uint8(1), "PodWW h2 Rfe PodRR Fre\nR: SFencedWW NT Coe PodWR Fre")
	f.Add(uint8(2), "Amo.LdAdd PodWW L Rfe DpAddrCseldW Coe PodWR Hat\nRfLeave DpCtrlIsbdR FrBack PodWW")
	f.Add(uint8(3), "Rmw Fence.w.wdWW Rfe Aq DpDatadW Rfi DpAddrdR Fre PodWR")
	sc, err := model.Load(model.Options{Name: "sc"})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, arch uint8, list string) {
		set, tests := collect(t, litmus.X86+litmus.Arch(arch%4))
		err := set.AddListed("list", list, false, func(err error) {
			if located, ok := errors.AsType[*litmus.Error](err); !ok || located.Line == 0 {
				t.Errorf("%v has no line", err)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		for _, test := range *tests {
			program, err := test.Resolve()
			if err != nil {
				t.Fatalf("%v, in\n%s", err, test)
			}
			if r, err := sc.Allowed(ctx, program); err == nil && r.Satisfied > 0 {
				t.Errorf("SC allows\n%s", test)
			}
		}
	})
}
