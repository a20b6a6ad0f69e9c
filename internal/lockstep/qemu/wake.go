package qemu

import (
	"errors"
	"fmt"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
)

// wake ends a wfi, as any core may. QEMU wakes only for a pending interrupt, so
// it gets one for a moment, masked, and runs into a breakpoint where it stands.
func (l *leader) wake() error {
	const softwareInterrupt, softwareBits = 1 << 1, 0x22
	var now lockstep.Record
	csrs := []riscv.CSR{riscv.Mstatus, riscv.Mie, riscv.Mip}
	if err := l.Read(&now, csrs, false); err != nil {
		return err
	}
	now.Regs, now.CSRs[2].Value = nil, now.CSRs[2].Value&softwareBits
	roused := lockstep.Record{Shows: lockstep.NextMode, Next: now.Next, NextPriv: rv.Machine}
	for i, value := range []uint64{now.CSRs[0].Value &^ riscv.StatusMIE, softwareInterrupt, now.CSRs[2].Value | softwareInterrupt} {
		roused.CSRs = append(roused.CSRs, lockstep.CSR{Number: csrs[i], Value: value})
	}
	point := fmt.Sprintf("0,%x,4", now.Next)
	if err := errors.Join(l.Write(&roused), l.Do("Z"+point)); err != nil {
		return err
	}
	_, err := l.Ask("c")
	l.drowsy = false
	return errors.Join(err, l.Do("z"+point), l.Write(&now))
}
