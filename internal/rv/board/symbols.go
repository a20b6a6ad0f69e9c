package board

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// A Symbol names some addresses.
type Symbol struct {
	Name          string
	Address, Size uint64
}

// Symbols is a table in order of address.
type Symbols []Symbol

// readSymbols returns those of a file that is given only for them.
func readSymbols(in input) ([]Symbol, error) {
	f, err := openELF(in)
	if err != nil {
		return nil, fmt.Errorf("expected an ELF file with symbols: %w", err)
	}
	symbols := symbolsOf(f)
	if len(symbols) == 0 {
		return nil, errors.New("expected an ELF file with symbols")
	}
	return symbols, nil
}

// symbolsOf returns the symbols of a file. A label runs to the end of its section.
func symbolsOf(f *elf.File) []Symbol {
	all, _ := f.Symbols() // a stripped file has none
	var list []Symbol
	for _, s := range all {
		kind := elf.ST_TYPE(s.Info)
		if kind > elf.STT_FUNC || s.Section == elf.SHN_UNDEF || s.Name == "" || s.Name[0] == '$' || strings.HasPrefix(s.Name, ".L") {
			continue
		}
		if s.Size == 0 && int(s.Section) < len(f.Sections) {
			if section := f.Sections[s.Section]; (Range{section.Addr, section.Size}).Contains(s.Value, 1) {
				s.Size = section.Addr + section.Size - s.Value
			}
		}
		list = append(list, Symbol{s.Name, s.Value, s.Size})
	}
	return list
}

// with returns the table with more symbols. Of those at one address, the one that best describes it comes last.
func (t Symbols) with(more []Symbol) Symbols {
	t = append(t, more...)
	slices.SortStableFunc(t, func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(b.Size-1, a.Size-1))
	})
	return t
}

// Lookup returns the address of a name.
func (t Symbols) Lookup(name string) (uint64, bool) {
	if i := slices.IndexFunc(t, func(s Symbol) bool { return s.Name == name }); i >= 0 {
		return t[i].Address, true
	}
	return 0, false
}

// Describe returns an address as name or name+0x10, or as "" if no symbol covers it.
func (t Symbols) Describe(address uint64) string {
	i := sort.Search(len(t), func(i int) bool { return t[i].Address > address }) - 1
	switch {
	case i < 0 || address-t[i].Address >= t[i].Size:
		return ""
	case address == t[i].Address:
		return t[i].Name
	}
	return fmt.Sprintf("%s+%#x", t[i].Name, address-t[i].Address)
}
