package device

// The registers of a CLINT with one hart.
const (
	clintSoftware = 0
	clintCompare  = 0x4000
	clintTime     = 0xbff8
)

// A CLINT holds the timer and the software interrupt of machine mode.
type CLINT struct {
	Clock Clock
	state struct {
		Compare  uint64
		Software bool
	}
}

func (c *CLINT) State() any { return &c.state }

// Compare returns the time from which the timer interrupt is pending.
func (c *CLINT) Compare() uint64 { return c.state.Compare }

// Software reports whether the software interrupt is pending.
func (c *CLINT) Software() bool { return c.state.Software }

func (c *CLINT) Load(offset uint64, size int) (uint64, bool) {
	var register uint64
	switch offset &^ 7 {
	case clintSoftware:
		register = flag[uint64](c.state.Software, 1)
	case clintCompare:
		register = c.state.Compare
	case clintTime:
		register = c.Clock.Ticks()
	}
	return part(register, offset, size), true
}

func (c *CLINT) Store(offset uint64, size int, value uint64) bool {
	switch {
	case offset == clintSoftware:
		c.state.Software = value&1 != 0
	case offset&^7 == clintCompare:
		c.state.Compare = withPart(c.state.Compare, offset, size, value)
	case offset&^7 == clintTime:
		c.Clock.SetTicks(withPart(c.Clock.Ticks(), offset, size, value))
	}
	return true
}

// Uptime is NEMU's timer: the microseconds since reset, in two words.
type Uptime struct {
	Zero
	Clock Clock
}

func (u Uptime) Load(offset uint64, size int) (uint64, bool) {
	return part(u.Clock.Nanoseconds()/1000, offset, size), true
}

// RTC is a Goldfish real-time clock with no alarm. It counts nanoseconds from the start of 1970.
type RTC struct {
	Zero
	Clock   Clock
	latched uint64 // the time when the low word was last read
}

func (r *RTC) State() any { return &r.latched }

func (r *RTC) Load(offset uint64, size int) (uint64, bool) {
	if offset == 0 {
		r.latched = r.Clock.Nanoseconds()
	}
	return flag(offset < 8, part(r.latched, offset, size)), true
}
