package bare

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// framesOf returns the frames of an image that writes some pieces, as docs/baremetal.md describes them.
func framesOf(pieces ...[]byte) (frames [][]uint32) {
	add := func(kind uint32, payload []byte) {
		words := []uint32{0x63636401, 7, uint32(len(frames))<<8 | kind, uint32(100 * len(frames)), uint32(len(payload))}
		for word := range slices.Chunk(payload, 4) {
			words = append(words, binary.LittleEndian.Uint32(append(slices.Clone(word), 0, 0, 0)))
		}
		var first, second uint32
		for _, word := range words {
			first += word
			second += first
		}
		frames = append(frames, append(words, first, second))
	}
	add(0, nil)
	for _, piece := range pieces {
		add(1, piece)
	}
	add(8, make([]byte, 8))
	return frames
}

func linesOf(frames [][]uint32) (lines []string) {
	for _, frame := range frames {
		for words := range slices.Chunk(frame, 8) {
			line := "@concord "
			for _, word := range append(slices.Clone(words), make([]uint32, 8-len(words))...) {
				line += fmt.Sprintf("%08x", word)
			}
			lines = append(lines, line+";\n")
		}
	}
	return lines
}

func read(text string) (*Transcript, error) {
	t := new(Transcript)
	for line := range strings.Lines(text) {
		if _, err := t.AddLine([]byte(line)); err != nil {
			return t, err
		}
	}
	return t, t.Whole()
}

var payloads = rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 1, 100), 1, 4)

func TestChatterChangesNothing(t *testing.T) {
	chatter := rapid.SampledFrom([]string{"cycle 1000\n", "\n", "@ 12ns: deadbeef;\n", "deadbeef\n", "\xff\x00concord: PASS\n", "@concord-mark 5\n"})
	rapid.Check(t, func(t *rapid.T) {
		pieces, text := payloads.Draw(t, "pieces"), ""
		for _, line := range linesOf(framesOf(pieces...)) {
			switch rapid.IntRange(0, 4).Draw(t, "how") {
			case 0:
				line = chatter.Draw(t, "before") + line
			case 1:
				line = "# UART0: " + strings.ToUpper(line[9:len(line)-1]) + " at 5ns\r\n"
				line = strings.Replace(line, ": ", ": @concord ", 1)
			case 2:
				at := rapid.IntRange(0, len(line)-1).Draw(t, "at")
				line = chatter.Draw(t, "before") + line[:at] + chatter.Draw(t, "within") + line[at:]
			}
			text += line
		}
		if got, err := read(text); err != nil || !bytes.Equal(got.Output, bytes.Join(pieces, nil)) {
			t.Fatalf("got %x, %v from\n%s", got.Output, err, text)
		}
	})
}

func TestDamageIsNeverTakenForOutput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := payloads.Draw(t, "pieces")
		lines := linesOf(framesOf(pieces...))
		i := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
		mustFail := true
		switch rapid.IntRange(0, 3).Draw(t, "how") {
		case 0:
			lines = slices.Delete(lines, i, i+1)
		case 1:
			lines = append(lines[:i], lines[i][:rapid.IntRange(0, lineBytes-1).Draw(t, "cut")])
		case 2:
			lines, mustFail = slices.Insert(lines, i, lines[i]), false // the last may come twice
		case 3:
			at := rapid.IntRange(0, lineBytes-1).Draw(t, "at")
			lines[i], mustFail = lines[i][:at]+rapid.StringMatching(`[0-9a-fx]`).Draw(t, "digit")+lines[i][at+1:], false
		}
		got, err := read(strings.Join(lines, ""))
		whole := bytes.Join(pieces, nil)
		if !bytes.HasPrefix(whole, got.Output) || err == nil && len(got.Output) != len(whole) || err == nil && mustFail && !zeroLine(pieces) {
			t.Fatalf("got %x, %v from\n%s", got.Output, err, lines)
		}
	})
}

// zeroLine reports whether a line holds only zeros, which the padding of its frame can stand in for.
func zeroLine(pieces [][]byte) bool {
	return slices.Contains(linesOf(framesOf(pieces...)), marker+strings.Repeat("0", 64)+";\n")
}

func TestOutputOfAnotherImageIsRefused(t *testing.T) {
	transcript := (&Image{id: 8}).Transcript()
	if _, err := transcript.AddLine([]byte(linesOf(framesOf())[0])); err == nil || !strings.Contains(err.Error(), "another image") {
		t.Errorf("got %v", err)
	}
}

func TestDumpsAreReadInEitherForm(t *testing.T) {
	raw, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(framesOf([]byte("hello"))...))
	text := "// memory data file\r\n@00000400\r\n"
	for words := range slices.Chunk(slices.Concat(framesOf([]byte("hello"))...), 2) {
		if text += "xxxxxxxx"; len(words) == 2 {
			text = text[:len(text)-8] + fmt.Sprintf("%08X", words[1])
		}
		text += fmt.Sprintf("%08X\r\n", words[0])
	}
	for _, dump := range []string{string(raw) + "what RAM held before", text + "xxxxxxxxxxxxxxxx\n"} {
		var got Transcript
		if err := got.AddDump([]byte(dump)); err != nil || got.Whole() != nil || string(got.Output) != "hello" {
			t.Errorf("got %q, %v, %v from %q", got.Output, err, got.Whole(), dump)
		}
	}
}

func TestMalformedLinesOfABenchAreErrors(t *testing.T) {
	for _, line := range []string{"store 80000000", "store 80000000 xxxxxxxx", "store 1 2 3", "mark", "count a", "count a -1", "fault", "stor 1 2"} {
		if _, err := new(Transcript).AddLine([]byte(benchMarker + line)); err == nil {
			t.Errorf("%q is taken", line)
		}
	}
}

func FuzzTranscript(f *testing.F) {
	f.Add(strings.Join(linesOf(framesOf([]byte("hello"))), "") + "@concord-count a 1\n@concord-mark 2\n")
	f.Add("63636401\n00000007 0 0 0\n")
	f.Fuzz(func(t *testing.T, text string) {
		console, _ := read(text)
		var dump Transcript
		_ = dump.AddDump([]byte(text))
		if len(console.Output) > len(text) || len(dump.Output) > len(text) {
			t.Error("there is more output than input")
		}
	})
}
