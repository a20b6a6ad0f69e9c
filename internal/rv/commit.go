package rv

import (
	"fmt"

	"github.com/concord-verify/concord/internal/isa/riscv"
)

// A Commit is the record of one step: an instruction that retired, one that
// raised an exception, or an interrupt, which comes before the instruction at PC.
type Commit struct {
	PC, Next       uint64
	Word           uint32 // 0 if none was fetched; a compressed one is not expanded
	Priv, NextPriv Priv
	Dest           uint8 // the register written, numbered as in riscv.RegisterNames; 0 for none
	Trapped        bool
	Value          uint64 // of Dest, as in State.Regs
	Load, Store    Access
	Replaced       uint64       // the bytes of memory before Store
	CSR            riscv.CSRUse // of a CSR instruction that retired
	// ChangedCSRs is set if any CSR but a counter may have changed: by a
	// write, a trap, a return, a new flag or the first use of the FPU.
	ChangedCSRs bool
	Stop        Stop
	Trap        Trap
}

// An Access is a load or a store.
type Access struct {
	Size              uint8 // 0 if there was none
	Device            bool  // it went to the bus
	Address, Physical uint64
	Value             uint64 // the bytes, with zeros above them
}

// A Priv is a privilege mode.
type Priv uint8

// The modes.
const (
	User       Priv = 0
	Supervisor Priv = 1
	Machine    Priv = 3
)

func (p Priv) String() string { return "US?M"[p&3 : p&3+1] }

// A Stop is the reason why a run ended.
type Stop uint8

// The reasons.
const (
	Ran          Stop = iota // all the steps asked for, or until a Yield
	Waiting                  // wfi retired with no interrupt pending
	Halted                   // PC is at one of Config.Halts, which counts as a step
	AtBreakpoint             // PC is at a breakpoint; Step goes past it
)

// A Trap is an exception or an interrupt.
type Trap struct {
	Cause Cause
	Why   Reason
	Value uint64 // for mtval or stval
}

func (t Trap) String() string {
	text := t.Cause.String()
	if t.Value != 0 {
		text += fmt.Sprintf(", tval %#x", t.Value)
	}
	if t.Why != NoReason {
		text += fmt.Sprintf(" (%v)", t.Why)
	}
	return text
}

// A Cause is an exception code, or Interrupt plus an interrupt's number.
type Cause uint8

// The causes.
const (
	MisalignedFetch Cause = iota
	FetchFault
	IllegalInstruction
	Breakpoint
	MisalignedLoad
	LoadFault
	MisalignedStore
	StoreFault
	UserCall
	SupervisorCall
	MachineCall    Cause = 11
	FetchPageFault Cause = 12
	LoadPageFault  Cause = 13
	StorePageFault Cause = 15

	Interrupt          Cause = 0x80
	SupervisorSoftware       = Interrupt + 1
	MachineSoftware          = Interrupt + 3
	SupervisorTimer          = Interrupt + 5
	MachineTimer             = Interrupt + 7
	SupervisorExternal       = Interrupt + 9
	MachineExternal          = Interrupt + 11
)

// IsInterrupt reports whether the cause is not an exception.
func (c Cause) IsInterrupt() bool { return c&Interrupt != 0 }

// Number returns the exception code, or the interrupt's bit in mip.
func (c Cause) Number() uint64 { return uint64(c &^ Interrupt) }

// Encode returns the cause as mcause holds it.
func (c Cause) Encode(xlen int) uint64 { return c.Number() | uint64(c>>7)<<(xlen-1) }

var causeNames = [256]string{
	MisalignedFetch: "instruction address misaligned", FetchFault: "instruction access fault",
	IllegalInstruction: "illegal instruction", Breakpoint: "breakpoint",
	MisalignedLoad: "load address misaligned", LoadFault: "load access fault",
	MisalignedStore: "store address misaligned", StoreFault: "store access fault",
	UserCall: "ecall from U-mode", SupervisorCall: "ecall from S-mode", MachineCall: "ecall from M-mode",
	FetchPageFault: "instruction page fault", LoadPageFault: "load page fault", StorePageFault: "store page fault",
	SupervisorSoftware: "supervisor software interrupt", MachineSoftware: "machine software interrupt",
	SupervisorTimer: "supervisor timer interrupt", MachineTimer: "machine timer interrupt",
	SupervisorExternal: "supervisor external interrupt", MachineExternal: "machine external interrupt",
}

func (c Cause) String() string {
	switch {
	case causeNames[c] != "":
		return causeNames[c]
	case c.IsInterrupt():
		return fmt.Sprint("interrupt ", c.Number())
	}
	return fmt.Sprint("exception ", c.Number())
}

// A Reason says more of an exception than its cause does.
type Reason uint8

// The reasons.
const (
	NoReason Reason = iota
	NotInISA
	FloatOff
	BadRounding
	NoSuchCSR
	ReadOnlyCSR
	NeedsPrivilege
	NoPMPEntry
	PMPForbids
	NothingThere
	NotCanonical
	InvalidPTE
	PageForbids
	AccessedClear
)

func (r Reason) String() string {
	return [...]string{
		NoReason:       "",
		NotInISA:       "the ISA has no such instruction",
		FloatOff:       "mstatus.FS is off",
		BadRounding:    "frm holds a reserved rounding mode",
		NoSuchCSR:      "there is no such CSR",
		ReadOnlyCSR:    "the CSR is read-only",
		NeedsPrivilege: "this mode may not use it",
		NoPMPEntry:     "no PMP entry matches the address",
		PMPForbids:     "a PMP entry forbids the access",
		NothingThere:   "no memory or device takes the access",
		NotCanonical:   "the address is outside the paging scheme",
		InvalidPTE:     "a page-table entry is invalid",
		PageForbids:    "the page's permissions forbid the access",
		AccessedClear:  "the page's A or D bit is clear",
	}[r]
}
