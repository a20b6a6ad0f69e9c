package gdbrsp

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// A Layout describes a target's registers to GDB.
type Layout struct {
	Architecture string
	// Groups are GDB's features. The g packet has the registers of the first.
	Groups []RegisterGroup
}

// A RegisterGroup is a feature of a target description.
type RegisterGroup struct {
	Name  string
	Slots []RegisterSlot
}

// A RegisterSlot is a register of up to 64 bits. Its type is one of GDB's.
type RegisterSlot struct {
	Name         string
	Number, Bits int
	Type         string
}

func (l Layout) xml() string {
	var b strings.Builder
	fmt.Fprintf(&b, `<?xml version="1.0"?><target><architecture>%s</architecture><osabi>none</osabi>`, l.Architecture)
	for _, g := range l.Groups {
		fmt.Fprintf(&b, `<feature name="%s">`, g.Name)
		for _, r := range g.Slots {
			fmt.Fprintf(&b, `<reg name="%s" regnum="%d" bitsize="%d" type="%s"/>`, r.Name, r.Number, r.Bits, r.Type)
		}
		b.WriteString("</feature>")
	}
	return b.String() + "</target>"
}

// slot returns the register of a number, as a list of one or none.
func (l Layout) slot(number int) []RegisterSlot {
	for _, g := range l.Groups {
		if i := slices.IndexFunc(g.Slots, func(r RegisterSlot) bool { return r.Number == number }); i >= 0 {
			return g.Slots[i : i+1]
		}
	}
	return nil
}

const (
	servedPacket = 1 << 16 // the size that GDB is told to keep to
	refused      = "E01"
)

func okIf(done bool) string {
	if done {
		return "OK"
	}
	return refused
}

// answer returns the reply to a packet. It is empty if the packet is not supported.
func (s *server) answer(ctx context.Context, packet string) string {
	head, tail, _ := strings.Cut(packet, ":")
	var address, size uint64
	var number int
	var kind PointKind
	is := func(format string, values ...any) bool {
		_, err := fmt.Sscanf(packet, format, values...)
		return err == nil
	}
	switch {
	case packet == "?":
		return s.halt.reply()
	case packet == "g":
		return s.readRegisters(s.layout.Groups[0].Slots)
	case is("G"):
		return s.writeRegisters(s.layout.Groups[0].Slots, packet[1:])
	case is("p%x", &number):
		return s.readRegisters(s.layout.slot(number))
	case is("P%x=", &number):
		_, value, _ := strings.Cut(packet, "=")
		return s.writeRegisters(s.layout.slot(number), value)
	case is("m%x,%x", &address, &size):
		data := make([]byte, min(size, servedPacket/2))
		if s.target.Read(address, data) != nil {
			return refused
		}
		return hex.EncodeToString(data)
	case is("M%x,%x:", &address, &size):
		data, err := hex.DecodeString(tail)
		return okIf(err == nil && uint64(len(data)) == size && s.target.Write(address, data) == nil)
	case is("Z%d,%x,%x", &kind, &address, &size) && kind <= AccessWatch:
		s.target.Insert(Point{kind, address, size})
		return "OK"
	case is("z%d,%x,%x", &kind, &address, &size) && kind <= AccessWatch:
		p := Point{kind, address, size}
		s.target.Remove(p)
		s.stepTaken = s.stepTaken || s.halt.Watch != nil && *s.halt.Watch == p
		return "OK"
	case packet == "vCont?":
		return "vCont;c;C;s;S"
	case packet == "c" || is("C") || is("vCont;c") || is("vCont;C"):
		return s.resume(ctx, false)
	case packet == "s" || is("S") || is("vCont;s") || is("vCont;S"):
		return s.resume(ctx, true)
	case head == "qSupported":
		return fmt.Sprintf("PacketSize=%x;qXfer:features:read+;QStartNoAckMode+;vContSupported+", servedPacket)
	case is("qXfer:features:read:target.xml:%x,%x", &address, &size):
		rest := s.layout.xml()
		if rest = rest[min(address, uint64(len(rest))):]; size < uint64(len(rest)) {
			return "m" + rest[:size]
		}
		return "l" + rest
	case is("qRcmd,"):
		return s.command(ctx, packet[len("qRcmd,"):])
	case packet == "QStartNoAckMode":
		s.noAck = true
		return "OK"
	case is("H") || is("T"): // there is one thread
		return "OK"
	}
	return ""
}

func (s *server) readRegisters(slots []RegisterSlot) string {
	var data []byte
	for _, r := range slots {
		value := s.target.Register(r.Number)
		data = append(data, binary.LittleEndian.AppendUint64(nil, value)[:r.Bits/8]...)
	}
	if data == nil {
		return refused
	}
	return hex.EncodeToString(data)
}

func (s *server) writeRegisters(slots []RegisterSlot, digits string) string {
	data, err := hex.DecodeString(digits)
	for _, r := range slots {
		var value [8]byte
		if err != nil || copy(value[:r.Bits/8], data) < r.Bits/8 {
			return refused
		}
		s.target.SetRegister(r.Number, binary.LittleEndian.Uint64(value[:]))
		data = data[r.Bits/8:]
	}
	return okIf(slots != nil)
}

func (s *server) command(ctx context.Context, digits string) string {
	line, err := hex.DecodeString(digits)
	if err != nil {
		return refused
	}
	for output := range strings.Lines(s.target.Command(ctx, string(line))) {
		if s.send("O"+hex.EncodeToString([]byte(output))) != nil {
			break
		}
	}
	return "OK"
}
