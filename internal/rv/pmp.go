package rv

import (
	"math/bits"
	"slices"

	"github.com/concord-verify/concord/internal/isa/riscv"
)

// pmpCSRs counts the pmpcfg registers and the pmpaddr registers that follow them.
const pmpCSRs = 16 + 64

// A pmpRegion is an entry that is on.
type pmpRegion struct {
	span
	allows need
	locked bool
}

func (h *Hart) definePMP() {
	if h.config.PMPEntries == 0 {
		return
	}
	// There are CSRs for 16 entries or for 64. Those of the missing entries are zero.
	slots := 16
	if h.config.PMPEntries > slots {
		slots = 64
	}
	for i := range slots {
		config, shift := h.pmpPlace(i)
		if h.define(0, riscv.Pmpaddr0+riscv.CSR(i)); shift == 0 {
			h.define(0, config)
		}
		if i < h.config.PMPEntries {
			h.rules[riscv.Pmpaddr0+riscv.CSR(i)].writable = h.mask & (1<<54 - 1)
			h.rules[config].writable |= (riscv.PMPLocked | riscv.PMPMatch | uint64(everything)) << shift
		}
	}
	if h.config.PMPOpen {
		h.CSRs[riscv.Pmpaddr0], h.CSRs[riscv.Pmpcfg0] = h.rules[riscv.Pmpaddr0].writable, riscv.PMPAligned|uint64(everything)
	}
}

// pmpPlace returns where the configuration of an entry lies.
func (h *Hart) pmpPlace(entry int) (c riscv.CSR, shift int) {
	perCSR := h.config.ISA.XLEN / 8
	return riscv.Pmpcfg0 + riscv.CSR(entry/perCSR*perCSR/4), entry % perCSR * 8
}

func (h *Hart) pmpConfig(entry int) uint8 {
	if entry >= h.config.PMPEntries {
		return 0
	}
	c, shift := h.pmpPlace(entry)
	return uint8(h.CSRs[c] >> shift)
}

// pmpAddress returns pmpaddr as it reads, with the bits below the grain fixed.
func (h *Hart) pmpAddress(entry int) uint64 {
	v, below := h.CSRs[riscv.Pmpaddr0+riscv.CSR(entry)], h.config.PMPGrain/4-1
	if h.pmpConfig(entry)&riscv.PMPMatch == riscv.PMPAligned {
		return v | below>>1
	}
	return v &^ below
}

func (h *Hart) writePMP(c riscv.CSR, v uint64) {
	if entry := int(c) - int(riscv.Pmpaddr0); entry >= 0 {
		if h.pmpConfig(entry)&riscv.PMPLocked != 0 || h.pmpConfig(entry+1)&(riscv.PMPLocked|riscv.PMPMatch) == riscv.PMPLocked|riscv.PMPTop {
			return
		}
	} else {
		for shift := 0; shift < h.config.ISA.XLEN; shift += 8 {
			config := uint8(v >> shift)
			if config&uint8(toRead) == 0 {
				config &^= uint8(toWrite)
			}
			if config&riscv.PMPMatch == riscv.PMPFour && h.config.PMPGrain > 4 {
				config |= riscv.PMPAligned
			}
			if old := uint8(h.CSRs[c] >> shift); old&riscv.PMPLocked != 0 {
				config = old
			}
			v = withField(v, 0xff<<shift, uint64(config))
		}
	}
	h.CSRs[c] = v
	h.changedPMP()
}

func (h *Hart) changedPMP() {
	var room [64]pmpRegion
	regions := room[:0]
	for i := range h.config.PMPEntries {
		config, address := h.pmpConfig(i), h.pmpAddress(i)<<2
		region := pmpRegion{span{address, address + 3}, need(config) & everything, config&riscv.PMPLocked != 0}
		switch config & riscv.PMPMatch {
		case 0:
			continue
		case riscv.PMPTop:
			if region.span = (span{0, address - 1}); i > 0 {
				region.first = h.CSRs[riscv.Pmpaddr0+riscv.CSR(i-1)] << 2 &^ (h.config.PMPGrain - 1)
			}
			if region.first >= address {
				continue
			}
		case riscv.PMPAligned:
			free := uint64(2)<<bits.TrailingZeros64(^(address|3)) - 1
			region.span = span{address &^ free, address | free}
		}
		regions = append(regions, region)
	}
	if !slices.Equal(regions, h.regions) {
		h.regions = append(h.regions[:0], regions...)
		if h.flushPages(); h.jit != nil && h.jit.Distrust() {
			h.flushCode()
		}
	}
}

// trustPMP starts afresh the JIT's count of changes, for those that are not the guest's.
func (h *Hart) trustPMP() {
	if h.jit != nil {
		h.jit.Trust()
	}
}

// protect checks an access to size bytes. If it is allowed, so is any other
// within the span that it returns.
func (h *Hart) protect(address, size uint64, n need, priv Priv) (span, Reason) {
	same, why := span{0, allBits}, NoReason
	if h.suffers(SkippedPMP) || h.config.PMPEntries == 0 {
		return same, why
	}
	if priv != Machine {
		why = NoPMPEntry
	}
	for _, region := range h.regions {
		if !region.holds(address) {
			same = same.avoiding(region.span, address)
			continue
		}
		same, why = same.within(region.span), NoReason
		if region.allows&n == 0 && (priv != Machine || region.locked) {
			why = PMPForbids
		}
		break
	}
	if !same.holds(address + size - 1) { // an entry matches only a part
		why = PMPForbids
	}
	return same, why
}
