package gdbrsp

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// A Register is one that a stub describes. Its value is little-endian.
type Register struct{ Number, Bytes int }

// Registers returns those in the stub's description of its target, by their names.
func (c *Client) Registers() (map[string]Register, error) {
	d := description{c, map[string]Register{}, 0, 0}
	return d.registers, d.read("target.xml")
}

type description struct {
	*Client
	registers   map[string]Register
	next, files int
}

func (d *description) read(name string) error {
	if d.files++; d.files > 64 {
		return errors.New("the GDB stub's description of its target includes too many files")
	}
	text, err := d.readFeatures(name)
	decoder := xml.NewDecoder(strings.NewReader(text))
	for decoder.Strict = false; err == nil; {
		var token xml.Token
		if token, err = decoder.Token(); err == io.EOF {
			return nil
		}
		element, _ := token.(xml.StartElement)
		attributes := map[string]string{}
		for _, a := range element.Attr {
			attributes[a.Name.Local] = a.Value
		}
		switch element.Name.Local {
		case "include":
			err = d.read(attributes["href"])
		case "reg":
			if number, err := strconv.Atoi(attributes["regnum"]); err == nil {
				d.next = number
			}
			bits, _ := strconv.ParseUint(attributes["bitsize"], 10, 12)
			d.registers[strings.ToLower(attributes["name"])] = Register{d.next, int(bits / 8)}
			d.next++
		}
	}
	return err
}

// Read returns the request for the register's value.
func (r Register) Read() string { return "p" + strconv.FormatInt(int64(r.Number), 16) }

// Write returns the request that changes it.
func (r Register) Write(value uint64) string {
	bytes := append(binary.LittleEndian.AppendUint64(nil, value), make([]byte, max(0, r.Bytes-8))...)
	return fmt.Sprintf("P%x=%x", r.Number, bytes[:r.Bytes])
}

// Value returns the low 64 bits of a register in a reply, or false if that is an error.
func Value(reply string) (uint64, bool) {
	var bytes [8]byte
	_, err := hex.Decode(bytes[:], []byte(reply[:min(len(reply), 16)]))
	return binary.LittleEndian.Uint64(bytes[:]), err == nil && len(reply) >= 2 && len(reply)%2 == 0
}
