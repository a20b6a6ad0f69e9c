package device

// Sources is the number of a PLIC's interrupt sources. Source 0 means none.
const Sources = 96

// The contexts of a PLIC, which are the modes of its one hart.
const (
	MachineContext = iota
	SupervisorContext
	contexts
)

// The layout of a PLIC.
const (
	plicPending       = 0x1000
	plicEnable        = 0x2000
	plicEnableStride  = 0x80
	plicContext       = 0x200000
	plicContextStride = 0x1000
	plicClaim         = 4 // after the threshold
	plicMaxPriority   = 7
)

// sourceSet has a bit for each source.
type sourceSet [Sources / 32]uint32

func (s *sourceSet) has(source uint32) bool { return s[source/32]>>(source%32)&1 != 0 }

func (s *sourceSet) set(source uint32, on bool) {
	if s[source/32] &^= 1 << (source % 32); on {
		s[source/32] |= 1 << (source % 32)
	}
}

// A PLIC routes the interrupts of devices. As in QEMU, a claimed source is
// pending again only once its device sets the line again.
type PLIC struct {
	state struct {
		Priority         [Sources]uint32
		Pending, Claimed sourceSet
		Enabled          [contexts]sourceSet
		Threshold        [contexts]uint32
	}
}

func (p *PLIC) State() any { return &p.state }

// Line returns the input for a source.
func (p *PLIC) Line(source int) Line {
	return func(high bool) { p.state.Pending.set(uint32(source), high && source != 0) }
}

// Requests reports whether a context has an interrupt to claim.
func (p *PLIC) Requests(context int) bool {
	return p.state.Pending != sourceSet{} && p.best(context) != 0
}

// best returns the source that a context would claim.
func (p *PLIC) best(context int) (best uint32) {
	s := &p.state
	priority := s.Threshold[context]
	for source := range uint32(Sources) {
		if s.Priority[source] > priority && s.Pending.has(source) && s.Enabled[context].has(source) && !s.Claimed.has(source) {
			best, priority = source, s.Priority[source]
		}
	}
	return best
}

// register returns the plain register at an offset, if there is one, and the bits that a store changes.
func (p *PLIC) register(offset uint64) (register *uint32, writable uint32) {
	s := &p.state
	if source := offset / 4; source > 0 && source < Sources {
		return &s.Priority[source], plicMaxPriority
	}
	if word := (offset - plicPending) / 4; word < Sources/32 {
		return &s.Pending[word], 0
	}
	if context, word := (offset-plicEnable)/plicEnableStride, offset%plicEnableStride/4; context < contexts && word < Sources/32 {
		return &s.Enabled[context][word], 1<<32 - 1
	}
	if context, ok := contextAt(offset); ok {
		return &s.Threshold[context], plicMaxPriority
	}
	return nil, 0
}

// contextAt returns the context whose block starts at an offset.
func contextAt(offset uint64) (int, bool) {
	context := (offset - plicContext) / plicContextStride
	return int(context), context < contexts && offset%plicContextStride == 0
}

func (p *PLIC) Load(offset uint64, size int) (uint64, bool) {
	if size != 4 || offset%4 != 0 {
		return 0, false
	}
	if context, ok := contextAt(offset - plicClaim); ok {
		source := p.best(context)
		p.state.Pending.set(source, false)
		p.state.Claimed.set(source, true)
		return uint64(source), true
	}
	if register, _ := p.register(offset); register != nil {
		return uint64(*register), true
	}
	return 0, true
}

func (p *PLIC) Store(offset uint64, size int, word uint64) bool {
	if size != 4 || offset%4 != 0 {
		return false
	}
	value := uint32(word)
	if _, ok := contextAt(offset - plicClaim); ok && value < Sources {
		p.state.Claimed.set(value, false)
	} else if register, writable := p.register(offset); register != nil {
		*register = *register&^writable | value&writable
	}
	return true
}
