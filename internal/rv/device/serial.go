package device

// The registers of a 16550, and their bits.
const (
	uartData = iota
	uartEnable
	uartIdentify // and, when written, FIFO control
	uartLineControl
	uartModemControl
	uartLineStatus
	uartModemStatus
	uartScratch

	enableReceive  = 0x01
	enableTransmit = 0x02
	divisorLatch   = 0x80
	loopback       = 0x10

	noInterrupt       = 0x01
	transmitInterrupt = 0x02
	receiveInterrupt  = 0x04
	fifosOn           = 0xc0

	dataReady        = 0x01
	transmitterEmpty = 0x60
	modemReady       = 0xb0 // carrier, data set ready and clear to send
)

// A UART is a 16550 that sends at once. Typed bytes wait in the terminal, so
// none is lost to an overrun or to a reset of the FIFO.
type UART struct {
	terminal Terminal
	line     Line
	shift    uint
	state    struct {
		Enable, LineControl, ModemControl, Scratch uint8
		Divisor                                    [2]uint8
		FIFOs                                      bool
		Sent                                       bool // the interrupt for an empty transmitter is pending
		Looped                                     bool // in loopback, Echo has come back
		Echo                                       uint8
	}
}

// NewUART returns a 16550 whose registers are 1<<shift bytes apart.
func NewUART(terminal Terminal, line Line, shift uint) *UART {
	u := &UART{terminal: terminal, line: line, shift: shift}
	u.state.Divisor[0], u.state.ModemControl = 12, 0x08 // as QEMU has them
	return u
}

func (u *UART) State() any { return &u.state }

// Update sets the interrupt line. It is due when a byte has been typed.
func (u *UART) Update() { u.line(u.interrupt() != noInterrupt) }

func (u *UART) ready() bool {
	return u.state.Looped || u.state.ModemControl&loopback == 0 && u.terminal.Ready()
}

func (u *UART) interrupt() uint8 {
	switch {
	case u.state.Enable&enableReceive != 0 && u.ready():
		return receiveInterrupt
	case u.state.Enable&enableTransmit != 0 && u.state.Sent:
		return transmitInterrupt
	}
	return noInterrupt
}

func (u *UART) Load(offset uint64, _ int) (uint64, bool) {
	return uint64(u.read(offset >> u.shift)), true
}

func (u *UART) read(register uint64) (value uint8) {
	s := &u.state
	if register <= uartEnable && s.LineControl&divisorLatch != 0 {
		return s.Divisor[register]
	}
	switch register {
	case uartData:
		if s.Looped {
			value, s.Looped = s.Echo, false
		} else if u.ready() {
			value = u.terminal.Get()
		}
		u.Update()
	case uartEnable:
		value = s.Enable
	case uartIdentify:
		if value = u.interrupt(); value == transmitInterrupt {
			s.Sent = false
			u.Update()
		}
		value |= flag[uint8](s.FIFOs, fifosOn)
	case uartLineControl:
		value = s.LineControl
	case uartModemControl:
		value = s.ModemControl
	case uartLineStatus:
		value = transmitterEmpty | flag[uint8](u.ready(), dataReady)
	case uartModemStatus:
		if value = modemReady; s.ModemControl&loopback != 0 {
			value = s.ModemControl&0x0c<<4 | s.ModemControl&0x01<<5 | s.ModemControl&0x02<<3
		}
	case uartScratch:
		value = s.Scratch
	}
	return value
}

func (u *UART) Store(offset uint64, _ int, word uint64) bool {
	s, register, value := &u.state, offset>>u.shift, uint8(word)
	if register <= uartEnable && s.LineControl&divisorLatch != 0 {
		s.Divisor[register] = value
		return true
	}
	switch register {
	case uartData:
		if s.ModemControl&loopback != 0 {
			s.Echo, s.Looped = value, true
		} else {
			u.terminal.Put(value)
		}
		s.Sent = true
	case uartEnable:
		if (s.Enable^value)&enableTransmit != 0 {
			s.Sent = value&enableTransmit != 0
		}
		s.Enable = value & 0x0f
	case uartIdentify:
		s.FIFOs = value&1 != 0
	case uartLineControl:
		s.LineControl = value
	case uartModemControl:
		s.ModemControl = value & 0x1f
	case uartScratch:
		s.Scratch = value
	}
	u.Update()
	return true
}

// UARTLite is Xilinx's UART Lite, without interrupts.
type UARTLite struct{ Terminal Terminal }

const (
	liteReceive  = 0
	liteTransmit = 4
	liteStatus   = 8

	liteTransmitterEmpty = 0x04
)

func (u UARTLite) Load(offset uint64, _ int) (uint64, bool) {
	switch offset {
	case liteReceive:
		return uint64(u.Terminal.Get()), true
	case liteStatus:
		return liteTransmitterEmpty | flag[uint64](u.Terminal.Ready(), dataReady), true
	}
	return 0, true
}

func (u UARTLite) Store(offset uint64, _ int, value uint64) bool {
	if offset == liteTransmit {
		u.Terminal.Put(byte(value))
	}
	return true
}

// Serial is the port of NJU's NEMU, which prints the bytes stored at its start.
type Serial struct {
	Zero
	Terminal Terminal
}

func (s Serial) Store(offset uint64, _ int, value uint64) bool {
	if offset == 0 {
		s.Terminal.Put(byte(value))
	}
	return true
}
