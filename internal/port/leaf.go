package port

import (
	"slices"

	"github.com/concord-verify/concord/internal/asm"
)

// Leaf defines a function for C that saves nothing, so it has few variables and
// calls nothing. Its first arguments stay in their registers, where body finds
// them. It may end by jumping to another function.
func (b *Builder) Leaf(at asm.Label, name string, arguments int, body func(args []Expr)) {
	m := b.Machine
	b.Comment(name)
	b.Align(64)
	b.Mark(at)
	b.frame, b.pool = &frame{exit: b.Label()}, nil
	for _, r := range slices.Concat(m.variables[m.stable:], m.CArgs) {
		if !slices.Contains(m.CArgs[:arguments], r) && !slices.Contains(b.pool, r) {
			b.pool = append(b.pool, r)
		}
	}
	var args []Expr
	for _, r := range m.CArgs[:arguments] {
		args = append(args, Register(r))
	}
	b.Scope(func() { body(args) })
	b.Mark(b.frame.exit)
	b.lower.ret()
	b.pool, b.frame = m.variables, nil
}
