package gdbrsp

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// A Client talks to a stub.
type Client struct {
	// IsQEMU is set if the stub is QEMU's.
	IsQEMU bool

	conn   io.Writer
	r      *bufio.Reader
	acks   bool // the stub waits for them, so requests cannot be sent ahead
	packet int  // the most bytes that it takes in one
	out    []byte
}

// NewClient greets a stub, whose target must be stopped or stop at that.
func NewClient(conn io.ReadWriter) (*Client, error) {
	c := &Client{conn: conn, r: bufio.NewReaderSize(conn, 64<<10), acks: true, packet: 256}
	features, err := c.Ask("qSupported:xmlRegisters=riscv")
	if err == nil && IsStop(features) { // it has stopped for us, and said so
		features, err = c.Receive()
	}
	if err != nil {
		return nil, err
	}
	for feature := range strings.SplitSeq(features, ";") {
		if size, err := strconv.ParseUint(strings.TrimPrefix(feature, "PacketSize="), 16, 20); err == nil && size > 64 {
			c.packet = int(size)
		}
	}
	replies, err := c.AskAll("qqemu.sstepbits", "QStartNoAckMode")
	if err != nil {
		return nil, err
	}
	c.IsQEMU = strings.HasPrefix(replies[0], "ENABLE") // it needs no acknowledgement
	c.acks = !c.IsQEMU && replies[1] != "OK"
	return c, nil
}

// IsStop reports whether a reply says that the target has stopped.
func IsStop(reply string) bool { return len(reply) >= 3 && (reply[0] == 'S' || reply[0] == 'T') }

// IsExit reports whether a reply says that the target has ended.
func IsExit(reply string) bool { return len(reply) >= 3 && (reply[0] == 'W' || reply[0] == 'X') }

// Send sends requests without waiting for their replies.
func (c *Client) Send(requests ...string) error {
	c.out = c.out[:0]
	for _, request := range requests {
		c.out = AppendPacket(c.out, request)
	}
	_, err := c.conn.Write(c.out)
	return err
}

// Break asks a running target to stop.
func (c *Client) Break() error {
	_, err := c.conn.Write([]byte{Interrupt})
	return err
}

// Receive returns the next reply. It skips what the target prints.
func (c *Client) Receive() (string, error) {
	for {
		reply, err := ReadPacket(c.r)
		if err == nil && c.acks {
			_, err = c.conn.Write([]byte{Ack})
		}
		if err != nil || !strings.HasPrefix(reply, "O") || reply == "OK" {
			return reply, err
		}
	}
}

// Await returns nil once a reply has begun, and else the error of the read that failed.
func (c *Client) Await() error {
	for {
		next, err := c.r.Peek(1)
		if err != nil || next[0] != Ack {
			return err
		}
		_, _ = c.r.Discard(1)
	}
}

// Ask returns the reply to a request.
func (c *Client) Ask(request string) (string, error) {
	if err := c.Send(request); err != nil {
		return "", err
	}
	return c.Receive()
}

// AskAll returns the replies to requests that do not resume the target. It sends many at once if it can.
func (c *Client) AskAll(requests ...string) (replies []string, err error) {
	together := 32 // few enough that neither side's buffer fills
	if c.acks {
		together = 1
	}
	for batch := range slices.Chunk(requests, together) {
		if err := c.Send(batch...); err != nil {
			return nil, err
		}
		for range batch {
			reply, err := c.Receive()
			if err != nil {
				return nil, err
			}
			replies = append(replies, reply)
		}
	}
	return replies, nil
}

// Do sends requests, each of which must be answered with OK.
func (c *Client) Do(requests ...string) error {
	replies, err := c.AskAll(requests...)
	for i, reply := range replies {
		if reply != "OK" {
			return unexpected(requests[i], reply)
		}
	}
	return err
}

func unexpected(request, reply string) error {
	return fmt.Errorf("the GDB stub answers %.40q with %.40q", request, reply)
}

// chunk is the most bytes of memory in a packet.
func (c *Client) chunk() int { return min(c.packet-48, 4096) / 2 &^ 7 }

// ReadMemory fills data from an address.
func (c *Client) ReadMemory(address uint64, data []byte) error {
	var requests []string
	for at := 0; at < len(data); at += c.chunk() {
		requests = append(requests, fmt.Sprintf("m%x,%x", address+uint64(at), min(c.chunk(), len(data)-at)))
	}
	replies, err := c.AskAll(requests...)
	for i, reply := range replies {
		part := data[i*c.chunk() : min((i+1)*c.chunk(), len(data))]
		if len(reply) != 2*len(part) {
			return unexpected(requests[i], reply)
		}
		if _, err := hex.Decode(part, []byte(reply)); err != nil {
			return unexpected(requests[i], reply)
		}
	}
	return err
}

// WriteMemory writes data at an address.
func (c *Client) WriteMemory(address uint64, data []byte) error {
	for stretch := range slices.Chunk(data, 16*c.chunk()) {
		var requests []string
		for part := range slices.Chunk(stretch, c.chunk()) {
			requests = append(requests, fmt.Sprintf("M%x,%x:%x", address, len(part), part))
			address += uint64(len(part))
		}
		if err := c.Do(requests...); err != nil {
			return err
		}
	}
	return nil
}

// readFeatures returns a file of the target's description.
func (c *Client) readFeatures(name string) (text string, err error) {
	for len(text) < MaxPacket {
		request := fmt.Sprintf("qXfer:features:read:%s:%x,%x", name, len(text), c.chunk())
		reply, err := c.Ask(request)
		switch {
		case err != nil:
			return "", err
		case strings.HasPrefix(reply, "l"):
			return text + reply[1:], nil
		case len(reply) < 2 || reply[0] != 'm':
			return "", unexpected(request, reply)
		}
		text += reply[1:]
	}
	return "", errors.New("the GDB stub's description of its target is too long")
}
