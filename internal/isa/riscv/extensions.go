package riscv

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// The extensions.
const (
	E        isa.Extension = "E" // the base with 16 registers
	M        isa.Extension = "M"
	A        isa.Extension = "A"
	F        isa.Extension = "F"
	D        isa.Extension = "D"
	C        isa.Extension = "C"
	Zicntr   isa.Extension = "Zicntr"
	Zicond   isa.Extension = "Zicond"
	Zicsr    isa.Extension = "Zicsr"
	Zifencei isa.Extension = "Zifencei"
	Zihpm    isa.Extension = "Zihpm"
	Zmmul    isa.Extension = "Zmmul"
	Zba      isa.Extension = "Zba"
	Zbb      isa.Extension = "Zbb"
	Zbs      isa.Extension = "Zbs"
	Sstc     isa.Extension = "Sstc"

	// Only litmus tests have these.
	Zalasr isa.Extension = "Zalasr"
	Zabha  isa.Extension = "Zabha"
	Zacas  isa.Extension = "Zacas"
)

// extensions lists those that a core may have, in the order of an ISA string.
var extensions = []isa.Extension{E, M, A, F, D, C, Zicntr, Zicond, Zicsr, Zifencei, Zihpm, Zmmul, Zba, Zbb, Zbs, Sstc}

// implied holds the names that stand for more than themselves.
var implied = map[string][]isa.Extension{
	"i": nil, "g": {M, Zmmul, A, F, D, Zicsr, Zifencei}, "b": {Zba, Zbb, Zbs},
	"m": {M, Zmmul}, "f": {F, Zicsr}, "d": {D, F, Zicsr}, "zicntr": {Zicntr, Zicsr}, "zihpm": {Zihpm, Zicsr},
}

// partOf holds the parts that newer compilers list beside the whole. concord has none of them alone.
var partOf = map[string][]isa.Extension{"zaamo": {A}, "zalrsc": {A}, "zca": {C}, "zcf": {C, F}, "zcd": {C, D}}

// An ISA is a register width and a set of extensions.
type ISA struct {
	XLEN int // 32 or 64
	has  uint32
}

// Everything returns the ISA with all extensions that concord has.
func Everything(xlen int) ISA { return ISA{xlen, 1<<len(extensions) - 1}.Without(E) }

// ParseISA reads a string such as rv64gc_zba. As in Spike and QEMU, Zicsr and
// Zifencei need not be named.
func ParseISA(text string) (ISA, error) {
	parts := regexp.MustCompile(`^rv(32|64)([ieg][a-rt-wy0-9]*)(.*)$`).FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return ISA{}, fmt.Errorf("%q is not an ISA such as rv64gc or rv32imac_zba", text)
	}
	s := ISA{XLEN: map[string]int{"32": 32, "64": 64}[parts[1]]}.With(Zicsr, Zifencei)
	versions := regexp.MustCompile(`\d+p\d+|\d+$`)
	names := strings.Split(versions.ReplaceAllString(parts[2], ""), "")
	for name := range strings.SplitSeq(parts[3], "_") {
		names = append(names, versions.ReplaceAllString(name, ""))
	}
	for _, name := range names {
		i := slices.IndexFunc(extensions, func(e isa.Extension) bool { return strings.EqualFold(string(e), name) })
		if more, ok := implied[name]; ok {
			s = s.With(more...)
		} else if i >= 0 {
			s = s.With(extensions[i])
		} else if whole, ok := partOf[name]; ok && s == s.With(whole...) {
			continue
		} else if name != "" {
			return s, fmt.Errorf("unsupported extension %q in %s; the most that concord has is %s", name, text, Everything(s.XLEN))
		}
	}
	return s, nil
}

func bit(e isa.Extension) uint32 {
	if i := slices.Index(extensions, e); i >= 0 {
		return 1 << i
	}
	return 0
}

// Has reports whether the ISA has an extension. All have the empty one.
func (s ISA) Has(e isa.Extension) bool { return e == "" || s.has&bit(e) != 0 }

// With returns the ISA with more extensions.
func (s ISA) With(more ...isa.Extension) ISA {
	for _, e := range more {
		s.has |= bit(e)
	}
	return s
}

// Without returns the ISA with fewer extensions.
func (s ISA) Without(fewer ...isa.Extension) ISA {
	s.has &^= ISA{}.With(fewer...).has
	return s
}

// Extensions lists those that the ISA has.
func (s ISA) Extensions() []isa.Extension {
	return slices.DeleteFunc(slices.Clone(extensions), func(e isa.Extension) bool { return !s.Has(e) })
}

// String returns the ISA as ParseISA, compilers and device trees take it.
func (s ISA) String() string {
	text := fmt.Sprint("rv", s.XLEN)
	if !s.Has(E) {
		text += "i"
	}
	for _, e := range s.Extensions() {
		switch {
		case len(e) == 1:
			text += string(e)
		case e != Zmmul || !s.Has(M):
			text += "_" + string(e)
		}
	}
	return strings.ToLower(text)
}

// MarshalText implements encoding.TextMarshaler.
func (s ISA) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *ISA) UnmarshalText(text []byte) (err error) {
	*s, err = ParseISA(string(text))
	return err
}
