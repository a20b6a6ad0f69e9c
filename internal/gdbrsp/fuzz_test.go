package gdbrsp

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestRepeatsCountTowardsTheLimit(t *testing.T) {
	raw := "0" + strings.Repeat("*~", MaxPacket/64)
	packet := fmt.Sprintf("$%s#%02x", raw, checksum([]byte(raw)))
	if payload, err := ReadPacket(bufio.NewReader(strings.NewReader(packet))); err != errTooLong {
		t.Errorf("got %d bytes and %v", len(payload), err)
	}
}

// FuzzPacket sends any payload, and reads any bytes.
func FuzzPacket(f *testing.F) {
	for _, seed := range []string{"", "+$g#67", "$0* #7a", "$}]#da\x03", "$#00$"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read := func(data []byte) (string, error) { return ReadPacket(bufio.NewReaderSize(bytes.NewReader(data), 16)) }
		payloads := []string{text}
		if payload, err := read([]byte(text)); err == nil {
			payloads = append(payloads, payload)
		}
		for _, want := range payloads {
			if got, err := read(AppendPacket(nil, want)); (got != want || err != nil) && len(want) < MaxPacket/2 {
				t.Errorf("%q came back as %q, %v", want, got, err)
			}
		}
	})
}

// A conversation is a connection whose other end says the lines of a text, a packet each.
type conversation struct {
	io.Reader
	bytes.Buffer
}

func (c *conversation) Read(data []byte) (int, error) { return c.Reader.Read(data) }

func converse(text string) *conversation {
	var packets []byte
	for line := range strings.SplitSeq(text, "\n") {
		packets = AppendPacket(packets, line)
	}
	return &conversation{Reader: bytes.NewReader(packets)}
}

// FuzzServer asks anything. Each request must get one answer, until one ends the session.
func FuzzServer(f *testing.F) {
	f.Add("qSupported:x\nqXfer:features:read:target.xml:0,20\n?\ng\nG01020304\np0\nP0=78563412\nm1,3\nM2,2:abcd")
	f.Add("Z2,0,4\nvCont;c\nz2,0,4\nqRcmd,78\nQStartNoAckMode\nD")
	f.Fuzz(func(t *testing.T, text string) {
		conn := converse(text)
		err := Serve(context.Background(), conn, new(spinner))
		answers := 0
		for replies := bufio.NewReader(&conn.Buffer); ; answers++ {
			if _, err := ReadPacket(replies); err == io.EOF {
				break
			} else if err != nil {
				t.Fatal(err)
			}
		}
		asked := strings.Count("\n"+text+"\n", "\n") - 1
		if ended := err == nil || err == ErrDetached; answers > asked || answers < asked && !ended && !strings.Contains(text, "\x03") {
			t.Errorf("%d answers to %d requests, and then %v", answers, asked, err)
		}
	})
}

// FuzzClient is answered with anything. The registers that it then knows can be written.
func FuzzClient(f *testing.F) {
	f.Add("PacketSize=1000\nENABLE=1\n\nm<target><xi:include href='a'/>\nl</target>\nl<reg name='pc' bitsize='64' regnum='32'/>\n0102030405060708")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := NewClient(converse(text))
		if err != nil {
			return
		}
		registers, _ := c.Registers()
		for name, r := range registers {
			_, digits, _ := strings.Cut(r.Write(0x5a), "=")
			if value, ok := Value(digits); r.Bytes > 0 && (!ok || value != 0x5a) {
				t.Errorf("%s is written as %s", name, digits)
			}
		}
		_ = c.ReadMemory(0, make([]byte, 8)) // it may fail, but not panic
	})
}
