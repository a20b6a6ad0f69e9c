package arm64

import (
	"fmt"
	"math/bits"

	"github.com/concord-verify/concord/internal/isa"
)

// A width holds the slots of the 32-bit or the 64-bit forms. They are named
// as in the Arm manual: d or t at bit 0, n at 5, a or t2 at 10, m or s at 16.
type width struct {
	bytes      int
	sf         isa.Opcode // bit 31 of data-processing instructions
	d, n, a, m *isa.Slot
	dSP, nSP   *isa.Slot // as d and n, where 31 is SP
}

var w32, w64 = newWidth(4), newWidth(8)

func newWidth(size int) *width {
	return &width{
		bytes: size, sf: isa.Opcode(size/8) << 31,
		d: register(size, 0, ZR), n: register(size, 5, ZR), a: register(size, 10, ZR), m: register(size, 16, ZR),
		dSP: register(size, 0, SP), nSP: register(size, 5, SP),
	}
}

func (w *width) bits() int64 { return int64(8 * w.bytes) }

// sfN is sf together with the N bit of the bitfield instructions.
func (w *width) sfN() isa.Opcode { return w.sf | w.sf>>9 }

func letter(size int) string {
	if size == 4 {
		return "W"
	}
	return "X"
}

// isGeneral reports whether r is a general register or special, which is ZR or SP.
func isGeneral(r isa.Reg, special uint8) bool { return r.Valid() && (r.Num < ZR || r.Num == special) }

func number(r isa.Reg) uint32 { return uint32(min(r.Num, ZR)) }

func register(size int, at uint, special uint8) *isa.Slot {
	syntax := letter(size) + "n"
	if special == SP {
		syntax += "|SP"
	}
	return &isa.Slot{
		Syntax: syntax,
		Accepts: func(o *isa.Operand) bool {
			return o.Kind == isa.Register && o.Mod == isa.Plain && int(o.Reg.Size) == size && isGeneral(o.Reg, special)
		},
		Bits: func(o *isa.Operand) (uint32, bool) { return number(o.Reg) << at, true },
	}
}

// twice is a register that is both n and m.
func (w *width) twice() *isa.Slot {
	return &isa.Slot{Syntax: w.n.Syntax, Accepts: w.n.Accepts,
		Bits: func(o *isa.Operand) (uint32, bool) { return number(o.Reg)<<5 | number(o.Reg)<<16, true }}
}

// implied is a register that has no bits: the second of a pair.
func (w *width) implied() *isa.Slot {
	return &isa.Slot{Syntax: letter(w.bytes) + "n+1", Accepts: w.n.Accepts}
}

// shifted is register m with an optional shift, up to the modifier last.
func (w *width) shifted(last isa.Modifier) *isa.Slot {
	return &isa.Slot{
		Syntax: letter(w.bytes) + "m{,shift #n}",
		Accepts: func(o *isa.Operand) bool {
			return o.Kind == isa.Register && o.Mod <= last && int(o.Reg.Size) == w.bytes && isGeneral(o.Reg, ZR)
		},
		Bits: func(o *isa.Operand) (uint32, bool) {
			shift := uint32(max(o.Mod, isa.LSL) - isa.LSL)
			return shift<<22 | number(o.Reg)<<16 | uint32(o.Amount)<<10, int64(o.Amount) < w.bits()
		},
	}
}

// extended is register m with an extension. LSL or nothing extends it to its
// own width, for the forms with SP that shifted cannot encode.
func (w *width) extended() *isa.Slot {
	return &isa.Slot{
		Syntax: "Rm,extend {#0..4}",
		Accepts: func(o *isa.Operand) bool {
			whole := o.Mod <= isa.LSL && int(o.Reg.Size) == w.bytes
			return o.Kind == isa.Register && isGeneral(o.Reg, ZR) && (whole || o.Mod.Extends() && int(o.Reg.Size) <= w.bytes)
		},
		Bits: func(o *isa.Operand) (uint32, bool) {
			mod := o.Mod
			if !mod.Extends() {
				mod = isa.UXTW + isa.Modifier(w.bytes/8)
			}
			return number(o.Reg)<<16 | uint32(mod-isa.UXTB)<<13 | uint32(o.Amount)<<10, o.Amount <= 4
		},
	}
}

// immediate is a constant that place turns into bits.
func immediate(syntax string, place func(int64) (uint32, bool)) *isa.Slot {
	return &isa.Slot{Syntax: syntax, Accepts: isa.OfKind(isa.Immediate),
		Bits: func(o *isa.Operand) (uint32, bool) { return place(o.Value) }}
}

// below is a constant from 0 up to but not including limit.
func below(limit int64, place func(uint32) uint32) *isa.Slot {
	return immediate(fmt.Sprintf("#0..%d", limit-1), func(v int64) (uint32, bool) {
		return place(uint32(v)), v >= 0 && v < limit
	})
}

func at(bit uint) func(uint32) uint32 { return func(v uint32) uint32 { return v << bit } }

func shiftedImmediate(o *isa.Operand) bool { return o.Kind == isa.Immediate && o.Mod <= isa.LSL }

// addend is the constant of ADD and SUB. With a sign of -1 it is a negative
// one, which the assembler encodes as the opposite operation.
func addend(sign int64) *isa.Slot {
	return &isa.Slot{Syntax: "#imm12{,LSL #12}", Accepts: shiftedImmediate,
		Bits: func(o *isa.Operand) (uint32, bool) {
			value, shift := sign*o.Value, o.Amount
			if shift == 0 && value > 0xfff && value&0xfff == 0 {
				value, shift = value>>12, 12
			}
			field, ok := isa.Unsigned(value, 12)
			return uint32(shift/12)<<22 | field<<10, ok && (shift == 0 || shift == 12)
		}}
}

// halfword is the constant of MOVZ, MOVN and MOVK.
func (w *width) halfword() *isa.Slot {
	return &isa.Slot{Syntax: "#imm16{,LSL #16*n}", Accepts: shiftedImmediate,
		Bits: func(o *isa.Operand) (uint32, bool) {
			field, ok := isa.Unsigned(o.Value, 16)
			return uint32(o.Amount/16)<<21 | field<<5, ok && o.Amount%16 == 0 && int64(o.Amount) < w.bits()
		}}
}

// constant is a register-wide constant, which place gets after an XOR with flip.
func (w *width) constant(syntax string, flip int64, place func(uint64, *width) (uint32, bool)) *isa.Slot {
	return immediate(syntax, func(v int64) (uint32, bool) {
		if w.bytes == 8 {
			return place(uint64(v^flip), w)
		}
		field, ok := place(uint64(uint32(v^flip)), w)
		return field, ok && (v>>32 == 0 || v>>32 == -1)
	})
}

// oneHalfword encodes a value whose set bits lie in one aligned halfword.
func oneHalfword(v uint64, _ *width) (uint32, bool) {
	position := bits.TrailingZeros64(v) / 16 % 4
	v >>= 16 * position
	return uint32(position)<<21 | uint32(v)<<5, v <= 0xffff
}

// bitmask encodes a value that repeats a rotated run of ones.
func bitmask(v uint64, w *width) (uint32, bool) {
	if w.bytes == 4 {
		v |= v << 32
	}
	if v == 0 || ^v == 0 {
		return 0, false
	}
	rotation := bits.TrailingZeros64(v &^ bits.RotateLeft64(v, 1)) // where a run starts
	aligned := bits.RotateLeft64(v, -rotation)
	ones := bits.TrailingZeros64(^aligned)
	period := min(64, ones+bits.TrailingZeros64(aligned>>ones))
	if bits.OnesCount(uint(period)) != 1 || bits.RotateLeft64(v, period) != v {
		return 0, false
	}
	immr, imms := -rotation&(period-1), (-2*period|(ones-1))&63
	return uint32(period/64<<22 | immr<<16 | imms<<10), true
}

// target is a label whose distance in instructions fills a field.
func target(width, at uint) *isa.Slot {
	return &isa.Slot{Syntax: fmt.Sprintf("label within %d KiB", 1<<(width-9)), Accepts: isa.OfKind(isa.Target),
		Bits: func(o *isa.Operand) (uint32, bool) {
			field, ok := isa.Signed(o.Value>>2, width)
			return field << at, ok && o.Value%4 == 0
		}}
}

var byteTarget = &isa.Slot{Syntax: "label within 1 MiB", Accepts: isa.OfKind(isa.Target),
	Bits: func(o *isa.Operand) (uint32, bool) {
		field, ok := isa.Signed(o.Value, 21)
		return field&3<<29 | field>>2<<5, ok
	}}

// condition is a condition code. With a flip of 1 it is encoded as its
// opposite, which AL and NV do not have.
func condition(flip uint32) *isa.Slot {
	codes := map[string]uint32{}
	for code, name := range conditions[:16-2*flip] {
		codes[name] = uint32(code) ^ flip
	}
	return isa.Keywords("cond", codes, 12)
}

// address is a base register and an offset that place turns into bits.
func address(syntax string, mode isa.Mode, place func(int64) (uint32, bool)) *isa.Slot {
	return &isa.Slot{
		Syntax: syntax,
		Accepts: func(o *isa.Operand) bool {
			return o.Kind == isa.Memory && o.Mode == mode && !o.Index.Valid() && isBase(o.Reg)
		},
		Bits: func(o *isa.Operand) (uint32, bool) {
			field, ok := place(o.Value)
			return field | number(o.Reg)<<5, ok
		},
	}
}

func isBase(r isa.Reg) bool { return r.Size == 8 && isGeneral(r, SP) }

var modeSyntax = [...]string{isa.Offset: "[Xn,#%s]", isa.PreIndex: "[Xn,#%s]!", isa.PostIndex: "[Xn],#%s"}

// fixedOffset is an address whose offset the opcode implies.
func fixedOffset(mode isa.Mode, offset int) *isa.Slot {
	syntax := "[Xn]"
	if offset != 0 {
		syntax = fmt.Sprintf(modeSyntax[mode], fmt.Sprint(offset))
	}
	return address(syntax, mode, func(v int64) (uint32, bool) { return 0, v == int64(offset) })
}

func unscaledOffset(mode isa.Mode) *isa.Slot {
	return address(fmt.Sprintf(modeSyntax[mode], "-256..255"), mode, func(v int64) (uint32, bool) {
		field, ok := isa.Signed(v, 9)
		return field << 12, ok
	})
}

var (
	baseOnly    = fixedOffset(isa.Offset, 0)
	unscaled    = unscaledOffset(isa.Offset)
	preIndexed  = unscaledOffset(isa.PreIndex)
	postIndexed = unscaledOffset(isa.PostIndex)
)

// scaled is an address with an offset in units of 1<<size bytes.
func scaled(size int) *isa.Slot {
	return address(fmt.Sprintf("[Xn,#%d*imm12]", 1<<size), isa.Offset, func(v int64) (uint32, bool) {
		field, ok := isa.Unsigned(v>>size, 12)
		return field << 10, ok && v%(1<<size) == 0
	})
}

// paired is the address of a pair of accesses of 1<<size bytes each.
func paired(mode isa.Mode, size int) *isa.Slot {
	return address(fmt.Sprintf(modeSyntax[mode], fmt.Sprint(1<<size, "*simm7")), mode, func(v int64) (uint32, bool) {
		field, ok := isa.Signed(v>>size, 7)
		return field << 15, ok && v%(1<<size) == 0
	})
}

// indexed is a base plus an index, which may be scaled by the access size.
// The extension decides how much of the index is read, whichever letter a
// test gives the register.
func indexed(size int) *isa.Slot {
	options := [isa.SXTX + 1]uint32{isa.UXTW: 2, isa.Plain: 3, isa.LSL: 3, isa.SXTW: 6, isa.SXTX: 7}
	return &isa.Slot{
		Syntax: fmt.Sprintf("[Xn,Rm{,extend {#%d}}]", size),
		Accepts: func(o *isa.Operand) bool {
			return o.Kind == isa.Memory && o.Mode == isa.Offset && isBase(o.Reg) && isGeneral(o.Index, ZR) && options[o.Mod] != 0
		},
		Bits: func(o *isa.Operand) (uint32, bool) {
			field := number(o.Index)<<16 | options[o.Mod]<<13 | number(o.Reg)<<5
			if o.HasAmount && int(o.Amount) == size {
				field |= 1 << 12
			}
			needsX := options[o.Mod]&1 != 0
			return field, (o.Amount == 0 || int(o.Amount) == size) && (!needsX || o.Index.Size == 8)
		},
	}
}
