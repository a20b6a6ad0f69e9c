package arm64

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// Parse implements isa.Set.
func (Set) Parse(text string) (isa.Instr, error) {
	s := isa.NewScanner(text)
	mnemonic := strings.ToUpper(s.Name())
	if cond, ok := strings.CutPrefix(mnemonic, "B."); ok {
		mnemonic = "B." + keyword(cond)
	}
	p := parser{Scanner: s, forms: table().Named(mnemonic)}
	if p.forms != nil {
		p.args = make([]isa.Operand, 0, len(p.forms[0].Slots))
		s.List(p.operand)
	}
	in, err := table().MatchInTest(mnemonic, p.args)
	if s.Err != nil {
		err = s.Err
	}
	if err != nil {
		if feature := featureOf(text); feature != "" {
			err = &isa.UnsupportedError{Feature: feature, What: mnemonic}
		}
	}
	return in, err
}

// featureOf names the unsupported feature that a refused instruction needs.
func featureOf(text string) string {
	for _, family := range []struct{ pattern, feature string }{
		{`^(TLBI|AT)\b`, isa.PageTables},
		{`^(SVC|UDF|ERET|HLT|BRK|HVC|SMC)\b`, isa.Faults},
		{`^(IC\b|DC\s+CVAU)`, isa.CodeChanges},
		{`^(STZ?2?G|LDG|IRG|STGP|ADDG|SUBG)\b`, isa.MemoryTags},
		{`^(PAC|AUT|XPAC)`, isa.PointerAuth},
		{`^GCS`, isa.ShadowStack},
		{`^(MRS|MSR)\b`, isa.SystemRegisters},
		{`[\s,\[](C\d+|CZR)\b|^(LDCT|STCT)\b`, isa.Capabilities},
		{`[\s,{]([VZPBHSDQ]\d+\b|ZA)|^(SMSTART|SMSTOP|RDVL|ADDVL|CNT[BHWD]|INC[BHWD])\b`, isa.Vectors},
	} {
		if regexp.MustCompile(`(?i)` + family.pattern).MatchString(text) {
			return family.feature
		}
	}
	return ""
}

// keyword returns the canonical spelling of a condition or option.
func keyword(name string) string {
	name = strings.ToUpper(name)
	if canonical, ok := conditionAliases[name]; ok {
		return canonical
	}
	return name
}

type parser struct {
	*isa.Scanner
	forms []*isa.Form
	args  []isa.Operand
}

// operand reads the text between two commas. A shift or a post-index
// becomes part of the operand before it.
func (p *parser) operand() {
	var last *isa.Operand
	if len(p.args) > 0 {
		last = &p.args[len(p.args)-1]
	}
	switch {
	case p.wantsTarget():
		p.args = append(p.args, p.target())
	case p.Take('['):
		p.args = append(p.args, p.address())
	case p.atImmediate() && last != nil && last.Kind == isa.Memory && last.Mode == isa.Offset && last.Value == 0:
		last.Mode, last.Value = isa.PostIndex, p.immediate()
	case p.atImmediate():
		p.args = append(p.args, isa.Imm(p.immediate()))
	default:
		name := p.name()
		if reg, ok := p.register(name); ok {
			p.args = append(p.args, isa.Operand{Kind: isa.Register, Reg: reg})
		} else if mod, ok := isa.ParseModifier(name); ok && last != nil && last.Kind <= isa.Immediate && last.Mod == isa.Plain {
			p.modify(last, mod)
		} else {
			p.args = append(p.args, isa.Word(keyword(name)))
		}
	}
}

// wantsTarget reports whether the next operand is a label, which may be
// spelled like anything else.
func (p *parser) wantsTarget() bool {
	slots, probe := p.forms[0].Slots, isa.Ahead(0)
	return len(p.args) < len(slots) && slots[len(p.args)].Accepts(&probe)
}

func (p *parser) target() isa.Operand {
	name := p.Name()
	if name == "." {
		return isa.Ahead(p.Number())
	}
	return isa.Operand{Kind: isa.Target, Name: name}
}

func (p *parser) atImmediate() bool { return p.Peek() == '#' || p.AtNumber() }

func (p *parser) immediate() int64 {
	p.Take('#')
	return p.Number()
}

// name reads a name, or nothing before the % of a symbolic register.
func (p *parser) name() string {
	if p.Peek() == '%' {
		return ""
	}
	return p.Name()
}

// register finishes a register that starts with name, if it is one.
func (p *parser) register(name string) (isa.Reg, bool) {
	name = strings.ToUpper(name)
	reg := isa.Reg{Size: 8}
	if strings.HasPrefix(name, "W") {
		reg.Size = 4
	}
	switch name {
	case "", "X", "W":
		if !p.Take('%') {
			return reg, false
		}
		reg.Symbol = p.Name()
	case "XZR", "WZR":
		reg.Num = ZR
	case "SP", "WSP":
		reg.Num = SP
	case "LR", "FP":
		reg.Num, _ = registers.Lookup(name)
	default:
		num, err := strconv.ParseUint(name[1:], 10, 8)
		reg.Num = uint8(num)
		return reg, err == nil && reg.Num < ZR && (name[0] == 'X' || name[0] == 'W')
	}
	return reg, true
}

func (p *parser) expectRegister() isa.Reg {
	name := p.name()
	reg, ok := p.register(name)
	if !ok {
		p.Fail(fmt.Errorf("%.32q is not a register", name))
	}
	return reg
}

// modify reads the amount that goes with mod.
func (p *parser) modify(o *isa.Operand, mod isa.Modifier) {
	o.Mod = mod
	if mod.Extends() && !p.atImmediate() {
		return
	}
	amount := p.immediate()
	if amount < 0 || amount > 63 {
		p.Fail(fmt.Errorf("the shift %d is not between 0 and 63", amount))
	}
	*o = o.Shifted(mod, uint8(amount))
}

// address reads what follows an opening bracket.
func (p *parser) address() isa.Operand {
	o := isa.Operand{Kind: isa.Memory, Reg: p.expectRegister()}
	switch {
	case !p.Take(','):
	case p.atImmediate():
		o.Value = p.immediate()
	default:
		o.Index = p.expectRegister()
		if p.Take(',') {
			mod, ok := isa.ParseModifier(p.Name())
			if !ok {
				p.Fail(fmt.Errorf("expected LSL, UXTW, SXTW or SXTX after the index"))
			}
			p.modify(&o, mod)
		}
	}
	p.Expect(']')
	if p.Take('!') {
		o.Mode = isa.PreIndex
	}
	return o
}
