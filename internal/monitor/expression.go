package monitor

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/concord-verify/concord/internal/arith"
)

// maxTokens bounds the length of an expression, and so its depth.
const maxTokens = 1 << 16

// A scope gives meaning to the names in an expression.
type scope interface {
	// register returns the reader of a register.
	register(name string) (func() uint64, bool)
	symbol(name string) (uint64, bool)
	// word reads a register's width of memory.
	word(address uint64) (uint64, error)
	// mask has the bits of a register.
	mask() uint64
}

// An expression computes an unsigned value as wide as a register.
type expression func() (uint64, error)

// levels lists the binary operators, as in C, from the loosest.
var levels = [][]string{{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}}

var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$*[\w.]+|\|\||&&|[=!<>]=|<<|>>|\S`)
})

type parser struct {
	scope  scope
	tokens []string
}

func parseExpression(text string, s scope) (expression, error) {
	p := parser{s, token().FindAllString(text, maxTokens+1)}
	if len(p.tokens) > maxTokens {
		return nil, fmt.Errorf("the expression has more than %d parts", maxTokens)
	}
	e, err := p.binary(0)
	if err == nil && len(p.tokens) > 0 {
		return nil, fmt.Errorf("expected an operator before %q", p.tokens[0])
	}
	return e, err
}

// accept takes the next token if it is one of some.
func (p *parser) accept(some ...string) (token string, ok bool) {
	if ok = len(p.tokens) > 0 && slices.Contains(some, p.tokens[0]); ok {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token, ok
}

func (p *parser) binary(level int) (expression, error) {
	if level == len(levels) {
		return p.unary()
	}
	left, err := p.binary(level + 1)
	for err == nil {
		operator, ok := p.accept(levels[level]...)
		if !ok {
			break
		}
		var right expression
		right, err = p.binary(level + 1)
		left = combine(operator, left, right, p.scope.mask())
	}
	return left, err
}

func combine(operator string, left, right expression, mask uint64) expression {
	apply := operators[operator]
	return func() (uint64, error) {
		a, err := left()
		if err != nil || operator == "&&" && a == 0 || operator == "||" && a != 0 {
			return arith.Bit[uint64](a != 0), err
		}
		b, err := right()
		if err == nil && b == 0 && (operator == "/" || operator == "%") {
			err = errors.New("division by zero")
		}
		if err != nil {
			return 0, err
		}
		return apply(a, b) & mask, nil
	}
}

var operators = map[string]func(a, b uint64) uint64{
	"||": func(_, b uint64) uint64 { return arith.Bit[uint64](b != 0) },
	"&&": func(_, b uint64) uint64 { return arith.Bit[uint64](b != 0) },
	"|":  func(a, b uint64) uint64 { return a | b },
	"^":  func(a, b uint64) uint64 { return a ^ b },
	"&":  func(a, b uint64) uint64 { return a & b },
	"==": func(a, b uint64) uint64 { return arith.Bit[uint64](a == b) },
	"!=": func(a, b uint64) uint64 { return arith.Bit[uint64](a != b) },
	"<":  func(a, b uint64) uint64 { return arith.Bit[uint64](a < b) },
	"<=": func(a, b uint64) uint64 { return arith.Bit[uint64](a <= b) },
	">":  func(a, b uint64) uint64 { return arith.Bit[uint64](a > b) },
	">=": func(a, b uint64) uint64 { return arith.Bit[uint64](a >= b) },
	"<<": func(a, b uint64) uint64 { return a << b },
	">>": func(a, b uint64) uint64 { return a >> b },
	"+":  func(a, b uint64) uint64 { return a + b },
	"-":  func(a, b uint64) uint64 { return a - b },
	"*":  func(a, b uint64) uint64 { return a * b },
	"/":  func(a, b uint64) uint64 { return a / b },
	"%":  func(a, b uint64) uint64 { return a % b },
}

func constant(value uint64) expression { return func() (uint64, error) { return value, nil } }

func (p *parser) unary() (expression, error) {
	operator, ok := p.accept("-", "+", "!", "~", "*")
	if !ok {
		return p.operand()
	}
	operand, err := p.unary()
	mask := p.scope.mask()
	switch operator {
	case "!":
		return combine("==", operand, constant(0), mask), err
	case "~":
		return combine("^", operand, constant(mask), mask), err
	case "*":
		return func() (uint64, error) {
			address, err := operand()
			if err != nil {
				return 0, err
			}
			return p.scope.word(address)
		}, err
	}
	return combine(operator, constant(0), operand, mask), err
}

func (p *parser) operand() (expression, error) {
	if len(p.tokens) == 0 {
		return nil, errors.New("expected a number, a $register or a symbol at the end")
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	switch first := token[0]; {
	case first == '(':
		e, err := p.binary(0)
		if _, closed := p.accept(")"); err == nil && !closed {
			err = errors.New("a bracket is not closed")
		}
		return e, err
	case first == '$':
		if read, ok := p.scope.register(strings.ToLower(strings.TrimLeft(token, "$"))); ok {
			return func() (uint64, error) { return read(), nil }, nil
		}
		return nil, fmt.Errorf("no register is named %s", token)
	case '0' <= first && first <= '9':
		digits, base := strings.TrimRight(strings.ToLower(token), "ul"), 10
		if rest, ok := strings.CutPrefix(digits, "0x"); ok {
			digits, base = rest, 16
		}
		if value, err := strconv.ParseUint(digits, base, 64); err == nil && value <= p.scope.mask() {
			return constant(value), nil
		}
		return nil, fmt.Errorf("%s is not a number that fits a register", token)
	}
	if address, ok := p.scope.symbol(token); ok {
		return constant(address), nil
	}
	if _, ok := p.scope.register(token); ok {
		return nil, fmt.Errorf("no symbol is named %s; the register is $%[1]s", token)
	}
	return nil, fmt.Errorf("%q is not a number, a $register or a symbol", token)
}
