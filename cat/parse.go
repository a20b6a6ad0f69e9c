package cat

// MaxNesting limits the depth of expressions, of blocks and of includes.
const MaxNesting = 1000

type parser struct {
	lexer lexer
	token token // the next one
	depth int
	// include returns the statements of another file.
	include func(name string, at position) block
}

func parse(path, text string, include func(string, position) block) *file {
	p := parser{lexer: lexer{position{path, 1}, text}, include: include}
	p.advance()
	var f file
	if p.token.kind == word {
		f.arch = p.advance().text
	}
	if p.token.kind == word || p.token.kind == quoted {
		p.advance()
	}
	f.registers = p.take("catdep")
	if f.body = p.block(); p.token.kind != endOfFile {
		p.expected("a statement")
	}
	return &f
}

func (p *parser) at() position { return position{p.lexer.file, p.token.line} }

func (p *parser) advance() token {
	t := p.token
	p.token = p.lexer.next()
	return t
}

func (p *parser) take(text string) bool {
	found := p.token.is(text)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expected(what string) { p.at().failf("expected %s, found %s", what, p.token) }

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.expected("`" + text + "`")
	}
}

func (p *parser) text(kind tokenKind, what string) string {
	if p.token.kind != kind {
		p.expected(what)
	}
	return p.advance().text
}

func (p *parser) name() string { return p.text(word, "a name") }

// enter counts a level of nesting, which leave ends.
func (p *parser) enter() {
	if p.depth++; p.depth > MaxNesting {
		p.at().failf("this is nested deeper than the limit of %d", MaxNesting)
	}
}

func (p *parser) leave() { p.depth-- }

// block reads statements up to the first token that cannot start one.
func (p *parser) block() (b block) {
	p.enter()
	defer p.leave()
	for p.token.kind == symbol {
		s := &statement{position: p.at()}
		switch p.token.text {
		case "let":
			b = p.let(b, s)
		case "show", "unshow":
			b = p.shows(b, s)
		case "debug":
			p.advance()
			p.expr()
		case "instructions", "default": // declarations that only matter to other architectures
			p.advance()
			p.name()
			p.expect("[")
			p.list("]")
		default:
			if !p.statement(s) {
				return b
			}
			b = append(b, s)
		}
	}
	return b
}

func (p *parser) endedBlock() block {
	b := p.block()
	p.expect("end")
	return b
}

// statement reads into s, or returns false if no statement is next.
func (p *parser) statement(s *statement) bool {
	switch {
	case p.take("include"):
		s.kind, s.name = includeStatement, p.text(quoted, "a file name in quotes")
		s.blocks = []block{p.include(s.name, s.position)}
	case p.take("enum"):
		p.enum(s)
	case p.take("procedure"):
		s.kind, s.recursive, s.name, s.pattern = procedureStatement, p.take("rec"), p.name(), p.parameter()
		p.expect("=")
		s.blocks = []block{p.endedBlock()}
	case p.take("call"):
		s.kind, s.value, s.name = callStatement, p.node(callExpr, "", p.variable(), p.atom()), p.label()
	case p.take("forall"):
		s.kind, s.name, s.value = forallStatement, p.name(), p.exprAfter("in")
		p.expect("do")
		s.blocks = []block{p.endedBlock()}
	case p.take("with"):
		s.kind, s.name, s.value = withStatement, p.name(), p.exprAfter("from")
	case p.take("if"):
		s.kind, s.value, s.blocks = ifStatement, p.variants(), []block{p.block(), nil}
		if p.take("else") {
			s.blocks[1] = p.block()
		}
		p.expect("end")
	case p.take("match"):
		s.kind, s.value = matchStatement, p.subject()
		s.tags = p.tagClauses(func() { s.blocks = append(s.blocks, p.block()) })
	case p.take("flag"):
		p.check(s, flags)
	case p.take("undefined_unless"):
		p.check(s, undefines)
	case p.take("assert"):
		p.check(s, asserts)
	case p.token.is("~") || isTest(p.token):
		p.check(s, rejects)
	default:
		return false
	}
	return true
}

func isTest(t token) bool {
	return t.is(string(Acyclic)) || t.is(string(Irreflexive)) || t.is(string(Empty))
}

func (p *parser) check(s *statement, effect effect) {
	s.kind, s.effect, s.negated = checkStatement, effect, p.take("~")
	if !isTest(p.token) {
		p.expected("acyclic, irreflexive or empty")
	}
	s.test, s.value, s.name = Test(p.advance().text), p.expr(), p.label()
	if effect == flags && s.name == "" {
		s.failf("a flag needs a name, as in `flag ~empty r as name`")
	}
}

func (p *parser) label() string {
	if p.take("as") {
		return p.name()
	}
	return ""
}

// let adds a definition, and the check that may follow a recursive one.
func (p *parser) let(b block, s *statement) block {
	s.kind, s.group = letStatement, p.group()
	if b = append(b, s); s.group.recursive && p.take("when") {
		check := &statement{position: p.at()}
		p.check(check, rejects)
		b = append(b, check)
	}
	p.take("in")
	return b
}

// shows adds a statement for each name in a list.
func (p *parser) shows(b block, s *statement) block {
	if s.kind = showStatement; p.advance().is("unshow") {
		s.kind = unshowStatement
	}
	for more := true; more; more = p.take(",") {
		item := *s
		item.value = p.binary(0)
		if item.name = p.label(); item.name == "" && item.value.kind != nameExpr {
			p.expected("`as` and a name")
		} else if item.name == "" {
			item.name = item.value.text
		}
		b = append(b, &item)
	}
	return b
}

// enum defines a name as a set of tags.
func (p *parser) enum(s *statement) {
	name, tags := p.name(), p.node(setExpr, "")
	p.expect("=")
	p.take("||")
	for more := true; more; more = p.take("||") {
		tags.args = append(tags.args, p.node(tagExpr, p.text(tagged, "a tag")))
	}
	s.kind, s.group = letStatement, &group{names: []pattern{{name}}, values: []*expr{tags}}
}

// group reads let and its definitions.
func (p *parser) group() *group {
	p.expect("let")
	g := &group{recursive: p.take("rec")}
	for more := true; more; more = p.take("and") {
		names := p.parameter()
		for p.take(",") {
			names = append(names, p.binder())
		}
		g.names, g.values = append(g.names, names), append(g.values, p.function(names, "="))
	}
	return g
}

// function reads any parameters, the sign that ends them, and a body.
func (p *parser) function(names pattern, sign string) *expr {
	p.enter()
	defer p.leave()
	if len(names) != 1 || p.token.kind != word && !p.token.is("(") && !p.token.is(wildcard) {
		return p.exprAfter(sign)
	}
	f := p.node(funExpr, names[0])
	f.pattern = p.parameter()
	f.args = []*expr{p.function(names, sign)}
	return f
}

func (p *parser) parameter() (names pattern) {
	if !p.take("(") {
		return pattern{p.binder()}
	}
	for more := !p.token.is(")"); more; more = p.take(",") {
		names = append(names, p.binder())
	}
	p.expect(")")
	return names
}

func (p *parser) binder() string {
	if p.take(wildcard) {
		return wildcard
	}
	return p.name()
}

// subject reads what stands between match and its first clause.
func (p *parser) subject() *expr {
	e := p.expr()
	p.expect("with")
	p.take("||")
	return e
}

// tagClauses reads the clauses of a match, leaving each result to the caller.
func (p *parser) tagClauses(result func()) (tags []string) {
	for more := true; more; more = p.take("||") {
		if p.take(wildcard) {
			tags = append(tags, wildcard)
		} else {
			tags = append(tags, p.text(tagged, "a tag"))
		}
		p.expect("->")
		result()
	}
	p.expect("end")
	return tags
}
