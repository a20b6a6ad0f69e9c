package x86

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// Parse implements isa.Set.
func (ATT) Parse(text string) (isa.Instr, error) { return parse(text, false) }

// Parse implements isa.Set.
func (Intel) Parse(text string) (isa.Instr, error) { return parse(text, true) }

type parser struct {
	*isa.Scanner
	intel bool
}

func parse(text string, intel bool) (isa.Instr, error) {
	p := parser{isa.NewScanner(text), intel}
	prefix, name := "", strings.ToLower(p.Name())
	if name == "lock" {
		p.Take(';')
		prefix, name = "lock ", strings.ToLower(p.Name())
	}
	args := make([]isa.Operand, 0, 2)
	p.List(func() {
		if strings.HasPrefix(name, "j") {
			args = append(args, isa.Operand{Kind: isa.Target, Name: p.Name()})
		} else {
			args = append(args, p.operand())
		}
	})
	if intel || isBackwardsMove(name, args) {
		slices.Reverse(args)
	}
	in, err := match(prefix, name, args)
	if err = cmp.Or(p.Err, err); err != nil {
		if regexp.MustCompile(`(?i)\b[xyz]?mm\d`).MatchString(text) {
			err = &isa.UnsupportedError{Feature: isa.Vectors, What: name}
		}
		return isa.Instr{}, err
	}
	if intel {
		for reg := range in.Regs() {
			if reg.Size == 8 || reg.Num >= R8 {
				return isa.Instr{}, fmt.Errorf("X86 has no register %s; the test may be X86_64", registerName(*reg))
			}
		}
	}
	in.Spelling = prefix + name
	return in, nil
}

// isBackwardsMove reports whether an instruction is cmovc with a register
// first, which X86_64 litmus files write with the destination first.
func isBackwardsMove(name string, args []isa.Operand) bool {
	return strings.HasPrefix(name, "cmovc") && len(args) == 2 && args[0].Kind == isa.Register
}

// match finds the form for a mnemonic as written.
func match(prefix, name string, args []isa.Operand) (isa.Instr, error) {
	mnemonic := tableName(name, args)
	if table().Named(mnemonic) == nil {
		return isa.Instr{}, fmt.Errorf("unknown instruction %.32s", name)
	}
	if table().Named(prefix+mnemonic) == nil {
		return isa.Instr{}, errors.New(name + " cannot take a lock prefix")
	}
	if strings.HasPrefix(mnemonic, "nop") && len(args) == 1 && args[0].Index.Valid() {
		// Disassemblers print addresses for long no-ops that no assembler takes.
		args[0].Index.Size, args[0].Amount = args[0].Reg.Size, max(args[0].Amount, 1)
	}
	if size := slices.Index(suffixes[:], mnemonic[len(mnemonic)-1:]); size > 0 {
		for i := range args {
			if args[i].Kind == isa.Register && args[i].Reg.Symbol != "" {
				args[i].Reg.Size = uint8(size)
			}
		}
	}
	return table().MatchInTest(prefix+mnemonic, args)
}

// tableName completes a mnemonic that lacks its size suffix, or that has
// another name for its condition.
func tableName(name string, args []isa.Operand) string {
	whole := canonical(name)
	if len(args) == 0 || args[0].Kind == isa.Target {
		return whole
	}
	if sized := Sized(whole, impliedSize(whole, args)); table().Named(sized) != nil {
		return sized
	}
	if table().Named(whole) != nil {
		return whole
	}
	return canonical(name[:len(name)-1]) + name[len(name)-1:]
}

// impliedSize returns the size of the last register that is not a shift
// count. With none, it is that of an int.
func impliedSize(operation string, args []isa.Operand) int {
	if operation == "shl" || operation == "shr" || operation == "sar" {
		args = args[1:]
	}
	for _, o := range slices.Backward(args) {
		if o.Kind == isa.Register && o.Reg.Symbol == "" {
			return int(o.Reg.Size)
		}
	}
	return 4
}

// canonical spells the condition of a jump, move or set as the table does.
func canonical(name string) string {
	for _, verb := range []string{"j", "cmov", "set"} {
		if cond, ok := strings.CutPrefix(name, verb); ok {
			return verb + cmp.Or(conditionAliases[cond], cond)
		}
	}
	return name
}

func (p parser) operand() isa.Operand {
	if p.Take('$') {
		return isa.Imm(p.Number())
	}
	var offset int64
	switch c := p.Peek(); {
	case p.AtNumber():
		offset = p.Number()
		if c := p.Peek(); c != '(' && c != '[' {
			return isa.Imm(offset)
		}
	case c != '(' && c != '[':
		marked, name := p.Take('%'), p.Name()
		if strings.EqualFold(name, "cs") && p.Take(':') {
			return p.operand() // the prefix does nothing in 64-bit mode
		}
		return isa.Operand{Kind: isa.Register, Reg: p.register(marked, name)}
	}
	return p.address(offset)
}

// register resolves a name, which is marked if a % came before it.
func (p parser) register(marked bool, name string) isa.Reg {
	reg, ok := lookupRegister(name)
	switch {
	case ok:
		return reg
	case !marked:
		p.Fail(fmt.Errorf("%.32q is not a register; a location needs brackets", name))
	case p.intel:
		return isa.Reg{Size: 4, Symbol: name}
	}
	return isa.Reg{Size: 8, Symbol: name}
}

// address reads (x), (base) or (base,index,scale), in round or square brackets.
func (p parser) address(offset int64) isa.Operand {
	o, closing := isa.Operand{Kind: isa.Memory, Value: offset}, byte(')')
	if p.Take('[') {
		closing = ']'
	} else {
		p.Expect('(')
	}
	if p.AtNumber() {
		p.Fail(errors.New("an address needs a location or a base register"))
	}
	marked, name := p.Take('%'), p.Name()
	if reg, isRegister := lookupRegister(name); marked || isRegister && reg.Size >= 4 {
		o.Reg = p.register(marked, name)
	} else {
		o.Name = name
	}
	if o.Reg.Valid() && p.Take(',') {
		marked := p.Take('%')
		o.Index, o.Amount = p.register(marked, p.Name()), 1
		if p.Take(',') {
			o.Amount = uint8(min(uint64(p.Number()), 255))
		}
	}
	if p.AtNumber() {
		o.Value += p.Number()
	}
	p.Expect(closing)
	return o
}
