package lockstep

import (
	"fmt"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// The instructions for which a core may put off an interrupt that is pending and enabled.
// One that a CSR has raised is due at once, and one from a device within some bounded time.
const (
	csrGrace    = 64
	deviceGrace = 1 << 16
)

// awaited returns an enabled interrupt that the guest itself has made pending, with its grace.
// When a timer or any other device raises one, only the core knows.
func (s *shadow) awaited() (cause rv.Cause, grace int) {
	h := s.hart
	if h.CSRs[riscv.Mie] == 0 {
		return 0, 0
	}
	raised := h.CSRs[riscv.Mip] & h.CSRs[riscv.Mie]
	if raised != 0 {
		unknown, _ := s.free(riscv.Mip)
		raised &^= unknown | s.profile.Free[riscv.Mip] | s.profile.Free[riscv.Mie] | s.profile.Free[riscv.Mideleg]
	}
	for _, cause := range [...]rv.Cause{rv.SupervisorSoftware, rv.SupervisorTimer} {
		if raised>>cause.Number()&1 != 0 && h.Enabled(cause) {
			return cause, csrGrace
		}
	}
	if s.board.RaisesSoftwareInterrupt() && h.Enabled(rv.MachineSoftware) {
		return rv.MachineSoftware, deviceGrace
	}
	return 0, 0
}

// blameOverdue records a mismatch if the leader has put an interrupt off for too long, and reports whether it has.
func (r *run) blameOverdue() bool {
	cause, grace := r.lead.awaited()
	if cause != r.awaited {
		r.awaited, r.waited = cause, 0
	}
	if r.waited++; grace == 0 || r.waited <= grace {
		return false
	}
	m := r.newMismatch([]Difference{r.difference(place{field: Traps}, 0, 1)})
	late := "device"
	if m.REFTrap = cause.String(); !r.dutLeads {
		late, m.DUTTrap, m.REFTrap = "reference", m.REFTrap, ""
	}
	m.Notes = []string{fmt.Sprintf("The %v has been pending and enabled for %d instructions, and the %s has not taken it.", cause, grace, late)}
	r.stopBefore(m)
	return true
}
