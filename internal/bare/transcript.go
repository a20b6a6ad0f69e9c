package bare

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/concord-verify/concord/internal/harness"
)

// A Transcript is what an image has put out so far. It holds only what came in
// whole frames, in their order and with the right sums.
type Transcript struct {
	// Output and Errors are the runtime's streams 1 and 2.
	Output, Errors []byte
	// Frames counts them, and Ticks is the image's clock from the first to the last.
	Frames int
	Ticks  uint64
	// Stamps holds the time of each frame of Output.
	Stamps []Stamp
	Ended  bool
	Status int
	// Full is set if it ended because its dump was.
	Full bool
	// Trouble, unless it is nil, is why the image could not go on: a trap, or a hart that does not start.
	Trouble error
	Bench

	id      uint32
	knowsID bool
	clock   uint32
	pending []byte   // the start of a frame
	open    [][]byte // lines that may have been interrupted
}

// A Stamp says that Output had some length after some ticks.
type Stamp struct {
	Length int
	Ticks  uint64
}

// Transcript returns an empty transcript that takes the output of this image only.
func (i *Image) Transcript() *Transcript { return &Transcript{id: i.id, knowsID: true} }

// A Trap is an exception that a hart took.
type Trap struct{ Hart, Cause, PC, Address uint64 }

func (t *Trap) Error() string {
	return fmt.Sprintf("hart %d trapped with cause %#x at pc %#x, address %#x", t.Hart, t.Cause, t.PC, t.Address)
}

// Verdict returns the status in words.
func (t *Transcript) Verdict() string { return verdicts[t.Status] }

// Whole says why the transcript is not all that the image was to put out, if it is not.
func (t *Transcript) Whole() error {
	switch {
	case t.Full:
		return errors.New("the dump is too small for the output")
	case t.Trouble != nil || t.Ended:
		return t.Trouble
	case t.Frames == 0 && len(t.pending) == 0:
		return errors.New("nothing came from the image; are -ram and -console right?")
	}
	return errors.New("the image's output is cut short")
}

// addWords takes the next words of the stream.
func (t *Transcript) addWords(words []byte) error {
	t.pending = append(t.pending, words...)
	rest := t.pending
	defer func() {
		if len(rest) < len(t.pending) {
			t.pending = append(t.pending[:0], rest...)
		}
	}()
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(rest[4*i:]) }
	for !t.Ended {
		for len(rest) >= 4 && word(0) == 0 {
			rest = rest[4:]
		}
		if len(rest) < 4*headWords {
			break
		}
		start, id, serial, kind, clock, length := word(0), word(1), word(2)>>8, frameKind(word(2)&0xff), word(3), word(4)
		switch {
		case start>>8 == magic>>8 && start != magic:
			return fmt.Errorf("the output is in version %d of the format, and this concord reads %d", start&0xff, magic&0xff)
		case start != magic || length > harness.HeapSize:
			return t.damaged()
		case t.knowsID && id != t.id:
			return errors.New("the output is from another image")
		case serial != uint32(t.Frames)<<8>>8:
			return fmt.Errorf("the image's output has frame %d where %d is due: some is lost, or the device was reset", serial, t.Frames)
		}
		summed := headWords + int(length+3)/4
		if len(rest) < 4*(summed+sumWords) {
			break
		}
		var first, second uint32
		for i := range summed {
			if at := 4 * (i - headWords); kind != sampledFrame || at < 0 || at%sampleStride < sampleBytes || at+4 > int(length) {
				first += word(i)
				second += first
			}
		}
		if first != word(summed) || second != word(summed+1) {
			return t.damaged()
		}
		if t.Frames > 0 {
			t.Ticks += uint64(max(int32(clock-t.clock), 0)) // the clocks of harts may differ
		}
		t.Frames, t.id, t.knowsID, t.clock = t.Frames+1, id, true, clock
		t.addFrame(kind, rest[4*headWords:][:length])
		rest = rest[4*(summed+sumWords):]
	}
	return nil
}

func (t *Transcript) damaged() error {
	return fmt.Errorf("frame %d of the image's output is damaged", t.Frames)
}

// errAbsent is in the trouble of an image that is waiting for a hart.
var errAbsent = errors.New("has not started; are -harts and -start right?")

func (t *Transcript) addFrame(kind frameKind, payload []byte) {
	var fields [4]uint64
	for i := range min(len(fields), len(payload)/8) {
		fields[i] = binary.LittleEndian.Uint64(payload[8*i:])
	}
	if errors.Is(t.Trouble, errAbsent) {
		t.Trouble = nil
	}
	switch kind {
	case outFrame, sampledFrame:
		t.Output = append(t.Output, payload...)
		t.Stamps = append(t.Stamps, Stamp{len(t.Output), t.Ticks})
	case errorFrame:
		t.Errors = append(t.Errors, payload...)
	case waitingFrame:
		t.Trouble = fmt.Errorf("hart %d %w", fields[0], errAbsent)
	case refusedFrame:
		t.Trouble = fmt.Errorf("PSCI will not start hart %d (error %d); is -harts right?", fields[0], int32(fields[1]))
	case trapFrame:
		t.Trouble = cmp.Or(t.Trouble, error(&Trap{fields[0], fields[1], fields[2], fields[3]}))
	case fullFrame:
		t.Full = true
	case endFrame:
		t.Ended, t.Status = true, int(min(fields[0], unchecked))
	}
}

// InFrame reports whether part of a frame has come.
func (t *Transcript) InFrame() bool { return len(t.pending) > 0 }
