package lockstep

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/textfile"
)

//go:embed profiles/*.profile
var profiles embed.FS

// A Profile holds the choices of an implementation. docs/profiles.md has its format.
type Profile struct {
	Name string
	rv.Choices
	// EitherMisaligned and EitherAccessed let each access trap or not.
	EitherMisaligned, EitherAccessed bool
	// EitherCSRs lets a core have CSRs that concord lacks, and lack optional ones.
	EitherCSRs bool
	// Reservation is the size of the block in which an sc may succeed after an lr.
	Reservation uint64
	// Free holds the bits of CSRs that may have any value.
	Free   map[riscv.CSR]uint64
	Quirks []Quirk
}

// A Quirk is a known way in which a reference departs from the specification.
// It is adopted, so that the other side is not blamed for it.
type Quirk string

// The quirks.
const (
	AMOAsLoad Quirk = "amo-as-load" // an AMO or sc that faults may report a load
	LazyFS    Quirk = "lazy-fs"     // a change to fflags alone may leave mstatus.FS as it is
)

var quirks = []Quirk{AMOAsLoad, LazyFS}

// ProfileNames lists the built-in profiles.
func ProfileNames() (names []string) {
	files, _ := profiles.ReadDir("profiles")
	for _, f := range files {
		names = append(names, strings.TrimSuffix(f.Name(), ".profile"))
	}
	return names
}

// ReadProfile returns a built-in profile with others applied over it. Each is
// the name of a built-in one, which starts afresh, or else a file.
func ReadProfile(base string, over ...string) (*Profile, error) {
	p := new(Profile)
	for _, name := range append([]string{base}, over...) {
		if p.applyBuiltin(name) {
			continue
		}
		text, err := textfile.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w; the built-in profiles are %s", err, strings.Join(ProfileNames(), ", "))
		} else if err != nil {
			return nil, err
		}
		if err := p.apply(name, text); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Profile) applyBuiltin(name string) bool {
	text, err := profiles.ReadFile("profiles/" + strings.ToLower(name) + ".profile")
	if err != nil {
		return false
	}
	*p = Profile{Choices: rv.DefaultChoices(), Free: map[riscv.CSR]uint64{}}
	p.CSRs = map[riscv.CSR]rv.CSRChoice{}
	return p.apply(strings.ToLower(name), string(text)) == nil
}

func (p *Profile) apply(name, text string) error {
	for number, line := range textfile.Entries(text) {
		line, _, _ = strings.Cut(strings.ToLower(line), "#")
		if err := p.applyLine(strings.Fields(line)); err != nil {
			return &textfile.Error{File: name, Line: number, Err: err}
		}
	}
	p.Name = name
	return nil
}

func (p *Profile) applyLine(words []string) (err error) {
	key, value := words[0], strings.Join(words[1:], " ")
	var n uint64
	switch key {
	case "base":
		if !p.applyBuiltin(value) {
			return fmt.Errorf("base takes one of %s", strings.Join(ProfileNames(), ", "))
		}
	case "modes":
		p.Modes, err = strings.ToUpper(value), oneOf(key, value, "m", "mu", "msu")
	case "paging":
		err = oneOf(key, value, "none", "sv32", "sv39", "sv48", "sv57")
		p.Paging = map[string]int{"sv32": 32, "sv39": 39, "sv48": 48, "sv57": 57}[value]
	case "misaligned":
		p.MisalignedTraps, p.EitherMisaligned, err = value == "trap", value == "either", oneOf(key, value, "allow", "trap", "either")
	case "illegal-tval":
		p.IllegalGivesZero, err = value == "zero", oneOf(key, value, "word", "zero")
	case "accessed":
		p.AccessedTraps, p.EitherAccessed, err = value == "trap", value == "either", oneOf(key, value, "set", "trap", "either")
	case "other-csrs":
		p.EitherCSRs, err = value == "either", oneOf(key, value, "exact", "either")
	case "pmp-reset":
		p.PMPOpen, err = value == "open", oneOf(key, value, "off", "open")
	case "pmp-entries":
		if n, err = board.ParseNumber(value); err == nil && n > 64 {
			err = errors.New("there can be at most 64 PMP entries")
		}
		p.PMPEntries = int(n)
	case "pmp-grain":
		p.PMPGrain, err = powerOfTwo(value)
	case "reservation":
		p.Reservation, err = powerOfTwo(value)
	case "quirk":
		p.Quirks, err = append(p.Quirks, Quirk(value)), oneOf(key, Quirk(value), quirks...)
	case "csr":
		return p.applyCSR(words[1:])
	default:
		return fmt.Errorf("unknown word %q; expected base, modes, paging, misaligned, accessed, illegal-tval, pmp-entries, pmp-grain, pmp-reset, reservation, other-csrs, csr or quirk", key)
	}
	return err
}

func oneOf[T ~string](key string, value T, choices ...T) error {
	if !slices.Contains(choices, value) {
		return fmt.Errorf("%s takes one of %v", key, choices)
	}
	return nil
}

func powerOfTwo(text string) (uint64, error) {
	n, err := board.ParseNumber(text)
	if err == nil && (n < 4 || bits.OnesCount64(n) != 1) {
		err = errors.New("expected a power of two, from 4 up")
	}
	return n, err
}

// applyCSR takes a CSR or a range of them, and their settings.
func (p *Profile) applyCSR(words []string) error {
	if len(words) == 0 {
		return errors.New("csr needs a name or a number")
	}
	from, to, isRange := strings.Cut(words[0], "..")
	if !isRange {
		to = from
	}
	var first, last riscv.CSR
	if err := first.UnmarshalText([]byte(from)); err != nil {
		return err
	}
	if err := last.UnmarshalText([]byte(to)); err != nil {
		return err
	} else if last < first {
		return fmt.Errorf("the range %s is empty", words[0])
	}
	for c := first; c <= last; c++ {
		choice := p.CSRs[c]
		for _, setting := range words[1:] {
			if err := p.applySetting(c, &choice, setting); err != nil {
				return err
			}
		}
		// Free bits alone do not make a standard CSR exist.
		if isCustom := strings.HasPrefix(c.String(), "0x"); isCustom || choice != (rv.CSRChoice{}) {
			p.CSRs[c] = choice
		}
	}
	return nil
}

func (p *Profile) applySetting(c riscv.CSR, choice *rv.CSRChoice, setting string) error {
	key, text, _ := strings.Cut(setting, "=")
	n, err := board.ParseNumber(text)
	switch {
	case setting == "absent":
		choice.Absent, err = true, nil
	case setting == "free":
		p.Free[c], err = allBits, nil
	case key == "free":
		p.Free[c] = n
	case key == "reset":
		choice.Reset, choice.Absent = &n, false
	case key == "writable":
		choice.Writable, choice.Absent = &n, false
	default:
		return fmt.Errorf("a CSR takes no setting %q; there are absent, reset=, writable=, free and free=", key)
	}
	return err
}

const allBits = 1<<64 - 1
