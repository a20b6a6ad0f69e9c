package gdbrsp

import (
	"bufio"
	"context"
	"errors"
	"net"
	"strings"
	"testing"
)

// spinner is a target with one register and eight bytes, which runs until it is interrupted.
type spinner struct {
	register uint64
	memory   [8]byte
}

func (*spinner) Layout() Layout {
	return Layout{Groups: []RegisterGroup{{Slots: []RegisterSlot{{Name: "r", Bits: 32}}}}}
}
func (s *spinner) Register(int) uint64                  { return s.register }
func (s *spinner) SetRegister(_ int, value uint64)      { s.register = value }
func (*spinner) Insert(Point)                           {}
func (*spinner) Remove(Point)                           {}
func (*spinner) Command(context.Context, string) string { return "" }

func (s *spinner) Read(address uint64, data []byte) error {
	if address > 8 || copy(data, s.memory[address:]) < len(data) {
		return errors.New("no memory")
	}
	return nil
}

func (s *spinner) Write(address uint64, data []byte) error {
	copy(s.memory[min(address, 8):], data)
	return nil
}

func (*spinner) Resume(ctx context.Context, step bool) Halt {
	if step {
		return Halt{Signal: Trapped}
	}
	<-ctx.Done()
	return Halt{Signal: Interrupted}
}

func TestServerAnswers(t *testing.T) {
	ours, theirs := net.Pipe()
	served := make(chan error)
	go func() { served <- Serve(t.Context(), theirs, new(spinner)) }()
	replies := bufio.NewReader(ours)
	ours.Write([]byte("$g#00"))
	if b, _ := replies.ReadByte(); b != Nak {
		t.Errorf("a wrong checksum got %q", b)
	}
	for _, exchange := range []string{
		"QStartNoAckMode OK", "P0=78563412 OK", "g 78563412", "G01 E01", "p1 E01", "P1=00 E01", "M2,2:abcd OK", "M2,3:ab E01",
		"m1,3 00abcd", "m0,ffffffffffffffff E01", "Z9,0,0 ", "qUnknown ", "qXfer:features:read:target.xml:ffff,10 l", "vCont;c S02",
	} {
		packet, want, _ := strings.Cut(exchange, " ")
		ours.Write(append(AppendPacket(nil, packet), Interrupt))
		if got, err := ReadPacket(replies); got != want || err != nil {
			t.Errorf("%s got %q, %v; want %q", packet, got, err, want)
		}
	}
	// GDB goes away while the target runs.
	ours.Write(AppendPacket(nil, "c"))
	ours.Close()
	if err := <-served; err == nil {
		t.Error("a lost connection is no error")
	}
}
