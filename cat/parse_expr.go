package cat

import "slices"

func (p *parser) node(kind exprKind, text string, args ...*expr) *expr {
	at := p.at()
	if len(args) > 0 {
		at = args[0].position
	}
	return &expr{position: at, kind: kind, text: text, args: args}
}

func (p *parser) exprAfter(text string) *expr {
	p.expect(text)
	return p.expr()
}

func (p *parser) expr() *expr {
	p.enter()
	defer p.leave()
	switch {
	case p.token.is("let"):
		g := p.group()
		e := p.node(letExpr, "", p.exprAfter("in"))
		e.group = g
		return e
	case p.take("fun"):
		return p.function(pattern{"fun"}, "->")
	case p.take("try"):
		return p.node(tryExpr, "", p.expr(), p.exprAfter("with"))
	case p.take("if"):
		return p.node(ifExpr, "", p.condition(), p.exprAfter("then"), p.exprAfter("else"))
	case p.take("match"):
		return p.match()
	}
	parts := []*expr{p.binary(0)}
	for p.take(",") {
		parts = append(parts, p.binary(0))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return p.node(tupleExpr, "", parts...)
}

// operators lists the binary operators, loosest first.
var operators = []string{"|", "++", ";", `\`, "&", "*"}

// binary reads operands that are joined by operators from a level on.
func (p *parser) binary(level int) *expr {
	left := p.unary()
	for p.token.kind == symbol {
		found := slices.Index(operators, p.token.text)
		if found < level {
			break
		}
		at, op := p.at(), p.advance().text
		if op != "++" { // the only one whose grouping to the right shows
			found++
		}
		p.enter()
		left = &expr{position: at, kind: operatorExpr, text: op, args: []*expr{left, p.binary(found)}}
		p.leave()
	}
	return left
}

func (p *parser) unary() *expr {
	if p.take("~") {
		p.enter()
		defer p.leave()
		return p.node(operatorExpr, "~", p.unary())
	}
	for e := p.application(); ; {
		switch {
		case p.token.is("+") || p.token.is("?") || p.token.is("*") && !p.operandFollows():
			e = p.node(operatorExpr, p.advance().text, e)
		case p.take("^"):
			p.expect("-1")
			e = p.node(operatorExpr, "^-1", e)
		default:
			return e
		}
	}
}

// operandFollows tells a product from a closure, by what comes after the star.
func (p *parser) operandFollows() bool {
	ahead := p.lexer
	t := ahead.next()
	return startsAtom(t) || t.is("~") && !isTest(ahead.next())
}

func startsAtom(t token) bool {
	return t.kind == word || t.kind == tagged || t.is("0") || t.is(wildcard) || t.is("(") || t.is("{") || t.is("[") || t.is("begin")
}

func (p *parser) application() *expr {
	e := p.atom()
	for applies := e.kind == nameExpr; applies && startsAtom(p.token); {
		e = p.node(callExpr, "", e, p.atom())
	}
	return e
}

func (p *parser) variable() *expr {
	e := p.node(nameExpr, "")
	e.text = p.name()
	return e
}

func (p *parser) atom() *expr {
	if p.token.kind == word {
		return p.variable()
	}
	if !startsAtom(p.token) {
		p.expected("an expression")
	}
	e := p.node(tagExpr, p.token.text)
	switch t := p.advance(); {
	case t.is("0"):
		e.kind = emptyExpr
	case t.is(wildcard):
		e.kind = universeExpr
	case t.is("{"):
		e.kind, e.args = setExpr, p.list("}")
	case t.is("["):
		e.kind, e.text, e.args = operatorExpr, "[]", []*expr{p.exprBefore("]")}
	case t.is("begin"):
		return p.exprBefore("end")
	case t.is("(") && p.take(")"):
		e.kind = tupleExpr
	case t.is("("):
		return p.exprBefore(")")
	}
	return e
}

func (p *parser) exprBefore(closing string) *expr {
	e := p.expr()
	p.expect(closing)
	return e
}

func (p *parser) list(closing string) (items []*expr) {
	p.enter()
	defer p.leave()
	for more := !p.token.is(closing); more; more = p.take(",") {
		items = append(items, p.binary(0))
	}
	p.expect(closing)
	return items
}

func (p *parser) match() *expr {
	e := p.node(matchTagExpr, "", p.subject())
	ahead := p.lexer
	if p.token.kind == tagged || p.token.is(wildcard) && ahead.next().is("->") {
		e.tags = p.tagClauses(func() { e.args = append(e.args, p.expr()) })
		return e
	}
	var none, some *expr
	for more := true; more; more = p.take("||") {
		if p.take("{") {
			p.expect("}")
			none = p.exprAfter("->")
			continue
		}
		// The pattern is `first ++ rest`, or `before | any ++ after`.
		if e.pattern = (pattern{p.binder()}); p.take("|") {
			e.pattern = append(e.pattern, p.binder())
		}
		p.expect("++")
		e.pattern = append(e.pattern, p.binder())
		some = p.exprAfter("->")
	}
	if none == nil || some == nil {
		p.expected("clauses for both {} and `e ++ rest`")
	}
	p.expect("end")
	e.kind, e.args = matchSetExpr, append(e.args, none, some)
	return e
}

// condition reads a test of variants, or a comparison.
func (p *parser) condition() *expr {
	ahead, t := p.lexer, p.token
	for t.is("(") {
		t = ahead.next()
	}
	if t.kind == quoted || t.is("not") || t.is("variant") {
		return p.variants()
	}
	left := p.expr()
	if !p.token.is("=") && !p.token.is("subset") && !p.token.is("in") {
		p.expected("`=`, `subset` or `in`")
	}
	return p.node(operatorExpr, p.advance().text, left, p.expr())
}

func (p *parser) variants() *expr {
	return p.joined("||", func() *expr { return p.joined("&&", p.variant) })
}

func (p *parser) joined(op string, operand func() *expr) *expr {
	e := operand()
	for p.take(op) {
		e = p.node(operatorExpr, op, e, operand())
	}
	return e
}

func (p *parser) variant() *expr {
	p.enter()
	defer p.leave()
	switch {
	case p.take("not"):
		return p.node(operatorExpr, "not", p.variant())
	case p.take("("):
		e := p.variants()
		p.expect(")")
		return e
	}
	p.take("variant")
	return p.node(variantExpr, p.text(quoted, "a variant in quotes"))
}
