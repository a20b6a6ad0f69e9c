// Package gdbrsp speaks GDB's remote serial protocol.
package gdbrsp

import (
	"bufio"
	"errors"
	"fmt"
	"strconv"
)

// The bytes that stand outside packets.
const (
	Ack       = '+'
	Nak       = '-'
	Interrupt = 0x03
)

// MaxPacket is the most bytes that a payload may have.
const MaxPacket = 1 << 20

// ErrChecksum is the error for a packet that was damaged.
var ErrChecksum = errors.New("a GDB packet has a wrong checksum")

var errTooLong = errors.New("a GDB packet is too long")

// AppendPacket appends the packet with a payload, which may be binary.
func AppendPacket(to []byte, payload string) []byte {
	to = append(to, '$')
	start := len(to)
	for _, b := range []byte(payload) {
		if b == '$' || b == '#' || b == '}' || b == '*' {
			to, b = append(to, '}'), b^0x20
		}
		to = append(to, b)
	}
	return fmt.Appendf(to, "#%02x", checksum(to[start:]))
}

func checksum(data []byte) (sum uint8) {
	for _, b := range data {
		sum += b
	}
	return sum
}

// ReadPacket returns the next payload, with escapes and repeats undone. It
// skips acknowledgements and sends none. An Interrupt is a payload of that byte.
func ReadPacket(r *bufio.Reader) (string, error) {
	for {
		switch b, err := r.ReadByte(); {
		case err != nil:
			return "", err
		case b == '$':
			return readPayload(r)
		case b == Interrupt:
			return string(rune(b)), nil
		case b != Ack && b != Nak:
			return "", fmt.Errorf("expected a GDB packet, and got the byte %q", b)
		}
	}
}

func readPayload(r *bufio.Reader) (string, error) {
	var raw []byte
	for err := bufio.ErrBufferFull; err != nil; {
		var part []byte
		if part, err = r.ReadSlice('#'); err != nil && err != bufio.ErrBufferFull {
			return "", err
		}
		if raw = append(raw, part...); len(raw) > MaxPacket {
			return "", errTooLong
		}
	}
	digits, err := r.Peek(2)
	if err != nil {
		return "", err
	}
	raw = raw[:len(raw)-1]
	sum, err := strconv.ParseUint(string(digits), 16, 8)
	if _, _ = r.Discard(2); err != nil || uint8(sum) != checksum(raw) {
		return "", ErrChecksum
	}

	payload := make([]byte, 0, len(raw))
	for i := 0; i < len(raw); i++ {
		switch more := i+1 < len(raw); {
		case raw[i] == '}' && more:
			i++
			payload = append(payload, raw[i]^0x20)
		case raw[i] == '*' && more && len(payload) > 0:
			i++
			for range int(raw[i]) - 29 {
				payload = append(payload, payload[len(payload)-1])
			}
		default:
			payload = append(payload, raw[i])
		}
		if len(payload) > MaxPacket {
			return "", errTooLong
		}
	}
	return string(payload), nil
}
