package trace

import "strconv"

// The names of Flags by bit, and of sets of accesses.
var (
	flagNames   = [...]string{"acq", "acqpc", "rel", "excl", "noret"}
	accessNames = [...]string{1: "r", 2: "w", 3: "rw"}
)

// String returns the trace as a Reader reads it, one line for each operation.
func (t *Trace) String() string {
	sources := make([]bool, len(t.Ops))
	for _, d := range t.Deps {
		sources[d.From] = true
	}
	var text []byte
	for i := range t.Ops {
		if text = t.appendOp(text, i); sources[i] {
			text = appendNumber(text, " id=", uint64(t.Line(i)))
		}
		text = append(text, '\n')
	}
	return string(text)
}

// Text returns one operation with its time and dependencies, which name the
// lines that they come from.
func (t *Trace) Text(op int) string { return string(t.appendOp(nil, op)) }

func (t *Trace) appendOp(text []byte, i int) []byte {
	return appendLine(text, t.Ops[i], timeOf(t.Times, i), depsOf(t.Deps, i), t)
}

// appendLine appends an operation of a listing, with the dependencies that lead to it.
func appendLine(text []byte, op Op, time Time, deps []Dep, l Listing) []byte {
	if text = op.appendTo(text); time != untimed && op.Kind != Final {
		text = appendTime(append(text, " @ "...), time.Begin)
		text = appendTime(append(text, ':'), time.End)
	}
	for _, d := range deps {
		text = appendNumber(append(append(text, ' '), depNames[d.Kind]...), "=", uint64(l.Line(int(d.From))))
	}
	return text
}

func (op Op) String() string { return string(op.appendTo(nil)) }

func (op Op) appendTo(text []byte) []byte {
	access := func(operator string, value uint64) {
		text = appendNumber(appendNumber(text, "M[", op.Addr), operator, value)
	}
	if op.Kind == Final {
		text = append(text, "final "...)
	} else {
		text = append(appendNumber(text, "", uint64(op.Thread)), ": "...)
	}
	switch op.Kind {
	case Load, Final:
		access("] == ", op.Value)
	case Store:
		access("] := ", op.Value)
	case Atomic:
		text = append(text, "{ "...)
		access("] == ", op.Old)
		text = append(text, "; "...)
		access("] := ", op.Value)
		text = append(text, " }"...)
	case Fence:
		text = append(text, op.Orders.String()...)
	case ISB:
		text = append(text, "isb"...)
	}
	if text = op.Flags.appendTo(text); op.Flags&Overwrites != 0 {
		text = appendNumber(text, "=", op.Old)
	}
	return text
}

// appendTo appends the name of each flag after a space.
func (f Flags) appendTo(text []byte) []byte {
	for bit, name := range flagNames {
		if f&(1<<bit) != 0 {
			text = append(append(text, ' '), name...)
		}
	}
	if f&Overwrites != 0 {
		text = append(text, " was"...)
	}
	return text
}

// String returns the fence that orders these pairs.
func (o Orders) String() string {
	afterRead, afterWrite := accessNames[o&3], accessNames[o>>2&3]
	switch {
	case o == 0:
		return "fence none"
	case o == Full:
		return "sync"
	case o == FenceTSO:
		return "fence.tso"
	case afterRead == afterWrite:
		return "fence rw," + afterRead
	case afterWrite == "":
		return "fence r," + afterRead
	case afterRead == "":
		return "fence w," + afterWrite
	}
	return "fence r," + afterRead + " + w," + afterWrite
}

func appendNumber(text []byte, prefix string, n uint64) []byte {
	return strconv.AppendUint(append(text, prefix...), n, 10)
}

func appendTime(text []byte, time int64) []byte {
	if time < 0 {
		return text
	}
	return strconv.AppendInt(text, time, 10)
}
