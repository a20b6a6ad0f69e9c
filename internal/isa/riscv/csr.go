package riscv

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
)

// A CSR is the number of a control and status register.
type CSR uint16

// The CSRs. Of a numbered family, the first is given.
const (
	Fflags CSR = 0x001
	Frm    CSR = 0x002
	Fcsr   CSR = 0x003

	Sstatus    CSR = 0x100
	Sie        CSR = 0x104
	Stvec      CSR = 0x105
	Scounteren CSR = 0x106
	Senvcfg    CSR = 0x10a
	Sscratch   CSR = 0x140
	Sepc       CSR = 0x141
	Scause     CSR = 0x142
	Stval      CSR = 0x143
	Sip        CSR = 0x144
	Stimecmp   CSR = 0x14d
	Stimecmph  CSR = 0x15d
	Satp       CSR = 0x180

	Mstatus       CSR = 0x300
	Misa          CSR = 0x301
	Medeleg       CSR = 0x302
	Mideleg       CSR = 0x303
	Mie           CSR = 0x304
	Mtvec         CSR = 0x305
	Mcounteren    CSR = 0x306
	Menvcfg       CSR = 0x30a
	Mstatush      CSR = 0x310
	Menvcfgh      CSR = 0x31a
	Mcountinhibit CSR = 0x320
	Mhpmevent3    CSR = 0x323
	Mscratch      CSR = 0x340
	Mepc          CSR = 0x341
	Mcause        CSR = 0x342
	Mtval         CSR = 0x343
	Mip           CSR = 0x344
	Pmpcfg0       CSR = 0x3a0
	Pmpaddr0      CSR = 0x3b0
	Tselect       CSR = 0x7a0
	Tdata1        CSR = 0x7a1
	Tinfo         CSR = 0x7a4

	Mcycle       CSR = 0xb00
	Minstret     CSR = 0xb02
	Mhpmcounter3 CSR = 0xb03
	Cycle        CSR = 0xc00
	Time         CSR = 0xc01
	Instret      CSR = 0xc02
	Hpmcounter3  CSR = 0xc03
	// HighCounter is the distance to the upper half of a counter in RV32.
	HighCounter CSR = 0x80

	Mvendorid  CSR = 0xf11
	Marchid    CSR = 0xf12
	Mimpid     CSR = 0xf13
	Mhartid    CSR = 0xf14
	Mconfigptr CSR = 0xf15

	// CSRs is above every CSR.
	CSRs = 1 << 12
)

// The fields of mstatus.
const (
	StatusSIE  = 1 << 1
	StatusMIE  = 1 << 3
	StatusSPIE = 1 << 5
	StatusMPIE = 1 << 7
	StatusSPP  = 1 << 8
	StatusMPP  = 3 << 11
	StatusFS   = 3 << 13
	StatusMPRV = 1 << 17
	StatusSUM  = 1 << 18
	StatusMXR  = 1 << 19
	StatusTVM  = 1 << 20
	StatusTW   = 1 << 21
	StatusTSR  = 1 << 22
	StatusUXL  = 3 << 32
	StatusSXL  = 3 << 34
)

var csrNames = sync.OnceValue(func() map[CSR]string {
	names := map[CSR]string{}
	for first, run := range map[CSR]string{
		Fflags: "fflags frm fcsr", Sstatus: "sstatus", Sie: "sie stvec scounteren", Senvcfg: "senvcfg",
		Sscratch: "sscratch sepc scause stval sip", Stimecmp: "stimecmp", Stimecmph: "stimecmph", Satp: "satp",
		Mstatus: "mstatus misa medeleg mideleg mie mtvec mcounteren", Menvcfg: "menvcfg", Mstatush: "mstatush",
		Menvcfgh: "menvcfgh", Mcountinhibit: "mcountinhibit", Mscratch: "mscratch mepc mcause mtval mip",
		Tselect: "tselect tdata1 tdata2 tdata3 tinfo", Mcycle: "mcycle", Minstret: "minstret", Cycle: "cycle time instret",
		Mcycle + HighCounter: "mcycleh", Minstret + HighCounter: "minstreth", Cycle + HighCounter: "cycleh timeh instreth",
		Mvendorid: "mvendorid marchid mimpid mhartid mconfigptr",
	} {
		for i, name := range strings.Fields(run) {
			names[first+CSR(i)] = name
		}
	}
	for _, family := range []struct {
		first    CSR
		format   string
		from, to int
	}{
		{Pmpcfg0, "pmpcfg%d", 0, 15}, {Pmpaddr0, "pmpaddr%d", 0, 63}, {Mhpmevent3, "mhpmevent%d", 3, 31},
		{Mhpmcounter3, "mhpmcounter%d", 3, 31}, {Mhpmcounter3 + HighCounter, "mhpmcounter%dh", 3, 31},
		{Hpmcounter3, "hpmcounter%d", 3, 31}, {Hpmcounter3 + HighCounter, "hpmcounter%dh", 3, 31},
	} {
		for n := family.from; n <= family.to; n++ {
			names[family.first+CSR(n-family.from)] = fmt.Sprintf(family.format, n)
		}
	}
	return names
})

// String returns the name of a CSR, or else its number.
func (c CSR) String() string {
	if name, ok := csrNames()[c]; ok {
		return name
	}
	return fmt.Sprintf("%#03x", uint16(c))
}

// MarshalText implements encoding.TextMarshaler.
func (c CSR) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText takes a name in either case, or a number.
func (c *CSR) UnmarshalText(text []byte) error {
	for number, name := range csrNames() {
		if strings.EqualFold(name, string(text)) {
			*c = number
			return nil
		}
	}
	n, err := strconv.ParseUint(string(text), 0, 12)
	if *c = CSR(n); err != nil {
		return fmt.Errorf("%q is neither the name nor the number of a CSR", text)
	}
	return nil
}

// IsCounter reports whether a CSR counts time, cycles or events.
func (c CSR) IsCounter() bool {
	first := c &^ (HighCounter | 31)
	return first == Mcycle || first == Cycle
}
