package gdbrsp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A Target is a little-endian machine with one thread that GDB can debug.
type Target interface {
	// Layout describes the registers.
	Layout() Layout
	Register(number int) uint64
	SetRegister(number int, value uint64)
	Read(address uint64, data []byte) error
	Write(address uint64, data []byte) error
	// Insert and Remove change where Resume stops.
	Insert(Point)
	Remove(Point)
	// Resume runs one instruction, or else until something stops it or ctx ends.
	Resume(ctx context.Context, step bool) Halt
	// Command obeys GDB's monitor command, and returns what it prints.
	Command(ctx context.Context, line string) string
}

// A Point is a breakpoint or a watchpoint.
type Point struct {
	Kind          PointKind
	Address, Size uint64
}

// A PointKind is numbered as in the Z packet.
type PointKind uint8

// The kinds.
const (
	SoftwareBreak PointKind = iota
	HardwareBreak
	WriteWatch
	ReadWatch
	AccessWatch
)

// A Halt is why a target stopped.
type Halt struct {
	Signal Signal // 0 if the program has exited
	Code   uint8  // with which it exited
	Watch  *Point // the watchpoint that the last instruction set off
}

// A Signal is numbered as in GDB.
type Signal uint8

// The signals.
const (
	Interrupted Signal = 2
	Trapped     Signal = 5
	Aborted     Signal = 6
)

func (h Halt) reply() string {
	switch {
	case h.Signal == 0:
		return fmt.Sprintf("W%02x", h.Code)
	case h.Watch != nil:
		return fmt.Sprintf("T%02x%swatch:%x;", uint8(h.Signal), []string{"", "r", "a"}[h.Watch.Kind-WriteWatch], h.Watch.Address)
	}
	return fmt.Sprintf("S%02x", uint8(h.Signal))
}

// ErrDetached is what Serve returns when GDB leaves the program to run on.
var ErrDetached = errors.New("GDB has detached")

var errKilled = errors.New("GDB has killed the program")

type server struct {
	target  Target
	layout  Layout
	conn    io.Writer
	packets chan received
	held    *received // came while the target ran
	noAck   bool
	halt    Halt
	// stepTaken is set when GDB removes the watchpoint that has just been hit. It
	// does so to step over the access, and that step has already happened.
	stepTaken bool
}

type received struct {
	payload string
	err     error
}

// Serve answers GDB until it kills the program, the program exits, or the connection ends.
func Serve(ctx context.Context, conn io.ReadWriter, target Target) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{target: target, layout: target.Layout(), conn: conn, packets: make(chan received), halt: Halt{Signal: Trapped}}
	go s.receive(ctx, bufio.NewReader(conn))
	for s.halt.Signal != 0 {
		switch err := s.exchange(ctx); {
		case err == errKilled:
			return nil
		case err == io.EOF:
			return errors.New("GDB closed the connection")
		case err != nil:
			return err
		}
	}
	return nil
}

func (s *server) receive(ctx context.Context, r *bufio.Reader) {
	for {
		payload, err := ReadPacket(r)
		select {
		case s.packets <- received{payload, err}:
		case <-ctx.Done():
			return
		}
		if err != nil && err != ErrChecksum {
			return
		}
	}
}

func (s *server) next(ctx context.Context) received {
	if held := s.held; held != nil {
		s.held = nil
		return *held
	}
	select {
	case r := <-s.packets:
		return r
	case <-ctx.Done():
		return received{err: ctx.Err()}
	}
}

// exchange answers one packet.
func (s *server) exchange(ctx context.Context) error {
	r := s.next(ctx)
	switch {
	case r.err == ErrChecksum:
		return s.acknowledge(Nak)
	case r.err != nil || r.payload == string(rune(Interrupt)):
		return r.err
	}
	if err := s.acknowledge(Ack); err != nil {
		return err
	}
	switch {
	case r.payload == "k":
		return errKilled
	case strings.HasPrefix(r.payload, "vKill"):
		_ = s.send("OK") // GDB may have gone already
		return errKilled
	case strings.HasPrefix(r.payload, "D"):
		_ = s.send("OK")
		return ErrDetached
	}
	return s.send(s.answer(ctx, r.payload))
}

func (s *server) acknowledge(with byte) (err error) {
	if !s.noAck {
		_, err = s.conn.Write([]byte{with})
	}
	return err
}

func (s *server) send(payload string) error {
	_, err := s.conn.Write(AppendPacket(nil, payload))
	return err
}

// resume runs the target. Anything that comes from GDB meanwhile interrupts it.
func (s *server) resume(ctx context.Context, step bool) string {
	switch {
	case step && s.stepTaken:
		s.halt = Halt{Signal: Trapped}
	case step:
		s.halt = s.target.Resume(ctx, true)
	default:
		ctx, cancel := context.WithCancel(ctx)
		listened := make(chan struct{})
		go func() {
			defer close(listened)
			select {
			case r := <-s.packets:
				s.held = &r
				cancel()
			case <-ctx.Done():
			}
		}()
		s.halt = s.target.Resume(ctx, false)
		cancel()
		<-listened
	}
	s.stepTaken = false
	return s.halt.reply()
}
