package finding

import (
	"context"
	"slices"

	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/trace"
)

// A talker is a device that can repeat a run and tell its protocol's transitions.
type talker interface {
	Messages(ctx context.Context, trial script.Trial, run int) ([]uarch.Transition, error)
}

// Listen fills in the finding's Messages, if the device that it came from can tell them.
func (f *Finding) Listen(ctx context.Context, device script.Device) error {
	t, ok := device.(talker)
	if !ok {
		return nil
	}
	all, err := t.Messages(ctx, script.Trial{Script: f.Script, Runs: f.Run + 1}, f.Run)
	f.Messages = onLines(all, f.Addresses())
	return err
}

func onLines(messages []uarch.Transition, addresses []uint32) []uarch.Transition {
	return slices.DeleteFunc(slices.Clone(messages), func(m uarch.Transition) bool {
		return !slices.ContainsFunc(addresses, func(address uint32) bool { return lineOf(address) == m.Line })
	})
}

// keyMessages returns the changes of state on the line that is most to blame:
// that of the fault, or of a load that missed a newer value.
func (f *Finding) keyMessages() []uarch.Transition {
	addresses := f.Addresses()
	if v := f.Violation; v != nil && v.Explanation != nil {
		if i := slices.IndexFunc(v.Explanation.Cycle, func(s trace.Step) bool { return s.Relation == trace.FromRead }); i >= 0 {
			addresses = []uint32{f.cells()[v.Trace.Ops[v.Explanation.Cycle[i].Op].Addr]}
		}
	}
	return slices.DeleteFunc(onLines(f.Messages, addresses), func(m uarch.Transition) bool { return m.Next == m.State || m.Next == "stall" })
}
