package litmus

import (
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// condition reads the quantified condition, which ends the test.
func (p *parser) condition() {
	t := p.test
	switch {
	case p.atEnd() || p.at("<<"):
		t.Quantifier, t.Cond = Forall, &Prop{Op: And}
		return
	case p.keyword("forall"):
		t.Quantifier = Forall
	case p.keyword("exists") || p.keyword("final") || p.at("("):
		t.Quantifier = Exists
	case (p.take("~") || p.keyword("not")) && p.keyword("exists"):
		t.Quantifier = NotExists
	default:
		p.expected("exists, ~exists or forall")
	}
	t.Cond = p.prop()
	p.take(";")
	if !p.atEnd() && !p.at("<<") && !p.keyword("with") {
		p.expected(`/\, \/ or the end of the condition`)
	}
}

func (p *parser) prop() *Prop {
	return p.chain(Or, `\/`, func() *Prop { return p.chain(And, `/\`, p.implication) })
}

// chain reads operands with an operator between them.
func (p *parser) chain(op Op, operator string, operand func() *Prop) *Prop {
	first := operand()
	if !p.at(operator) {
		return first
	}
	chain := &Prop{Op: op, Args: []*Prop{first}}
	for p.take(operator) {
		chain.Args = append(chain.Args, operand())
	}
	return chain
}

func (p *parser) implication() *Prop {
	premise := p.negation()
	if !p.take("=>") {
		return premise
	}
	return &Prop{Op: Implies, Args: []*Prop{premise, p.nested(p.implication)}}
}

func (p *parser) negation() *Prop {
	switch {
	case p.take("~") || p.keyword("not"):
		return negate(p.nested(p.negation))
	case p.take("("):
		inner := p.nested(p.prop)
		p.expect(")")
		return inner
	case p.keyword("true"):
		return &Prop{Op: And}
	case p.keyword("false"):
		return &Prop{Op: Or}
	}
	return p.atom()
}

func negate(p *Prop) *Prop { return &Prop{Op: Not, Args: []*Prop{p}} }

// nested reads a proposition one level down.
func (p *parser) nested(read func() *Prop) *Prop {
	if p.depth++; p.depth > MaxNesting {
		p.failf("the condition is nested deeper than the limit of %d", MaxNesting)
	}
	inner := read()
	p.depth--
	return inner
}

func (p *parser) atom() *Prop {
	atom := &Prop{Op: Equals, Left: p.location()}
	negated := p.take("!=") || p.take("<>")
	if !negated && !p.take("==") && !p.take("=") {
		p.expected("`=` or `!=`")
	}
	if p.take("*") || p.at("[") || p.at("%") || p.atRegister() {
		atom.Op, atom.Right = Same, p.location()
	} else {
		atom.Values, atom.Array = p.values()
	}
	if negated {
		return negate(atom)
	}
	return atom
}

// atRegister reports whether a thread's register is next, and not its label.
func (p *parser) atRegister() bool {
	ahead := p.source
	if _, ok := ahead.thread(); !ok {
		return false
	}
	_, ok := p.test.Arch.Set().Registers().Lookup(ahead.word())
	return ok || ahead.at("%")
}

// thread moves past a prefix such as 0: or P0: if one is next.
func (s *source) thread() (int, bool) {
	ahead := *s
	word := ahead.word()
	if !ahead.take(":") {
		return AnyThread, false
	}
	n, err := strconv.ParseUint(strings.TrimLeft(word, "Pp"), 10, 16)
	if err != nil {
		return AnyThread, false
	}
	*s = ahead
	return int(n), true
}

func (p *parser) location() Ref {
	p.skip()
	ref := Ref{Line: p.line}
	thread, hasThread := p.thread()
	switch {
	case p.take("%"):
		ref.Location = Location{Kind: Symbolic, Thread: thread, Name: p.name("the name of a register")}
	case hasThread:
		ref.Kind, ref.Thread = Register, thread
		ref.Reg, ref.Spelling = p.register()
	case p.take("["):
		ref.Kind, ref.Name = Memory, p.variable()
		p.expect("]")
	default:
		ref.Kind, ref.Name = Memory, p.variable()
		if p.at("[") {
			ref.Kind, ref.Index = Element, p.index()
		}
	}
	return ref
}

func (p *parser) register() (num uint8, spelling string) {
	arch := p.test.Arch
	file, name := arch.Set().Registers(), p.name("a register")
	num, ok := file.Lookup(name)
	if ok && arch == RISCV {
		return num, strings.ToLower(name)
	} else if ok {
		return num, name
	}
	switch upper := strings.ToUpper(name); {
	case arch == AArch64 && strings.Contains(upper, "_EL"):
		p.unsupported(isa.SystemRegisters, name)
	case arch == AArch64 && strings.ContainsAny(upper[:1], "VZQ"), strings.HasPrefix(upper, "XMM"):
		p.unsupported(isa.Vectors, name)
	}
	p.failf("%.32s is not a whole %s register, such as %s", name, arch, file.Names[file.Free[0]])
	return 0, ""
}

// variable reads the name of a variable.
func (p *parser) variable() string {
	name := p.name("a location")
	if ahead := p.source; ahead.at("(") && featureOfFunction[strings.ToLower(name)] != "" {
		p.unsupported(featureOfFunction[strings.ToLower(name)], name+"(...)")
	}
	if strings.HasPrefix(name, "pte_") || strings.HasPrefix(name, "phy_") { // older spellings of PTE(x) and PA(x)
		p.unsupported(isa.PageTables, name)
	}
	return name
}

func (p *parser) index() int {
	p.expect("[")
	n, _ := p.number()
	if n < 0 || n > MaxArrayLength {
		p.failf("%d is not between 0 and the limit of %d cells in an array", n, MaxArrayLength)
	}
	p.expect("]")
	return int(n)
}

// values reads one value, or the values of an array in braces.
func (p *parser) values() (values []Literal, isArray bool) {
	if !p.take("{") {
		return []Literal{p.value()}, false
	}
	for more := true; more; more = p.take(",") {
		values = append(values, p.value())
	}
	p.expect("}")
	return values, true
}

func (p *parser) value() Literal {
	if thread, ok := p.thread(); ok {
		return p.label(thread)
	}
	switch {
	case p.atNumber():
		n, spelling := p.number()
		return Literal{Value{Int: n}, spelling}
	case p.take("label:"):
		p.expect(`"`)
		thread, ok := p.thread()
		if !ok {
			p.expected("a thread and its label, such as P0:L0")
		}
		label := p.label(thread)
		p.expect(`"`)
		return label
	case p.take("instr:") || p.keyword("NOP"):
		p.unsupported(isa.CodeChanges, "an instruction as a value")
	case p.at("("):
		p.unsupported(isa.PageTables, "a page table entry as a value")
	}
	p.take("&")
	address := Value{Kind: Address, Name: p.variable()}
	if p.at(":") {
		p.unsupported(isa.MemoryTags, "a tagged address")
	}
	if p.at("[") {
		address.Int = int64(p.index())
	}
	return Literal{Value: address}
}

func (p *parser) label(thread int) Literal {
	return Literal{Value: Value{Kind: CodeAddress, Thread: thread, Name: p.name("a label")}}
}
