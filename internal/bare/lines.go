package bare

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/script"
)

// A Bench is what a test bench says beside the image's own output.
type Bench struct {
	// Marks holds one from before the first module, and one from after each.
	Marks []Mark
	// Fault is the first that the bench has declared.
	Fault *script.Fault
	next  Mark
}

// A Mark is all that a bench has said up to a store to its mark register, since the one before.
type Mark struct {
	Cycles uint64
	Counts []Count
	// Stores has the low half of each address, in place of an offset.
	Stores []harness.Store
}

// A Count is the value of a coverage counter.
type Count struct {
	Name  string
	Total uint64
}

// benchMarker starts the lines of a bench.
const benchMarker = "@concord-"

// AddLine takes a line of a console, and reports whether it is the device's own chatter.
func (t *Transcript) AddLine(line []byte) (isChatter bool, err error) {
	line = bytes.TrimRight(line, "\r\n")
	if _, rest, found := bytes.Cut(line, []byte(benchMarker)); found {
		t.noteOpen(line[:len(line)-len(rest)-len(benchMarker)])
		return false, t.Bench.add(rest)
	}
	words, ok := wordsOf(line)
	for _, open := range t.open {
		// A message may have come in the middle of a line, whose length is known.
		if missing := lineBytes - len(line); !ok && missing > 0 && missing <= len(open) {
			words, ok = wordsOf(slices.Concat(open[:missing], line))
		}
	}
	if !ok {
		t.noteOpen(line)
		return true, nil
	}
	t.open = nil
	return false, t.addWords(words)
}

// noteOpen keeps a line that may start with part of one of the image's.
func (t *Transcript) noteOpen(line []byte) {
	const kept = 8
	if bytes.HasPrefix(line, []byte(marker[:1])) {
		t.open = append(t.open[max(0, len(t.open)-kept+1):], slices.Clone(line[:min(len(line), lineBytes)]))
	}
}

// wordsOf returns the words of a line, which may have other text around it.
func wordsOf(line []byte) ([]byte, bool) {
	_, rest, _ := bytes.Cut(line, []byte(marker))
	digits, _, ends := bytes.Cut(rest, []byte(";"))
	words, err := hex.AppendDecode(nil, digits)
	if !ends || err != nil || len(words)%4 != 0 {
		return nil, false
	}
	for word := range slices.Chunk(words, 4) {
		slices.Reverse(word)
	}
	return words, true
}

// add takes a line of the bench, after its marker. One that is malformed is an
// error, since a lost store could make a correct device look wrong.
func (b *Bench) add(line []byte) error {
	var words [3][]byte
	n := 0
	for word := range bytes.FieldsSeq(line) {
		if n < len(words) {
			words[n] = word
		}
		n++
	}
	sound := true
	number := func(i, base, bits int) uint64 {
		value, err := strconv.ParseUint(string(words[i]), base, bits)
		sound = sound && err == nil && n <= len(words)
		return value
	}
	switch string(words[0]) {
	case "store":
		b.next.Stores = append(b.next.Stores, harness.Store{Offset: uint32(number(1, 16, 64)), Value: uint32(number(2, 16, 32))})
	case "count":
		b.next.Counts = append(b.next.Counts, Count{string(words[1]), number(2, 10, 64)})
	case "mark":
		b.next.Cycles = number(1, 10, 64)
		b.Marks, b.next = append(b.Marks, b.next), Mark{}
	case "fault":
		if sound = n >= 3; sound && b.Fault == nil {
			fields := strings.Fields(strings.ToValidUTF8(string(line), "?"))
			b.Fault = &script.Fault{Kind: fields[1], Cause: strings.Join(fields[2:], " ")}
		}
	default:
		sound = false
	}
	if !sound {
		return fmt.Errorf("the bench's line %+.80q is malformed", benchMarker+string(line))
	}
	return nil
}
