package bare

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/concord-verify/concord/internal/textfile"
)

// maxCapture is the size of the largest capture, which is far above that of any suite.
const maxCapture = 256 << 20

// ReadCapture reads what was saved of runs of images: a console's text, or a
// memory dump. After an error it also returns what came before.
func ReadCapture(path string) ([]*Transcript, error) {
	data, err := textfile.ReadUpTo(path, maxCapture)
	if err != nil {
		return nil, err
	}
	t := new(Transcript)
	all := []*Transcript{t}
	if isDump(data) || !bytes.Contains(data, []byte(marker)) {
		if err := t.AddDump(data); err != nil {
			return all, &textfile.Error{File: path, Err: err}
		}
		return all, nil
	}
	number := 0
	for line := range bytes.Lines(data) {
		if number++; t.Ended && bytes.Contains(line, []byte(marker)) { // the device ran again
			t = new(Transcript)
			all = append(all, t)
		}
		if _, err := t.AddLine(line); err != nil {
			return all, &textfile.Error{File: path, Line: number, Err: err}
		}
	}
	return all, nil
}

// AddDump takes the memory of a dump, as bytes or as Verilog's $writememh gives it.
func (t *Transcript) AddDump(data []byte) error {
	if !isDump(data) {
		data = fromHex(data)
	}
	if !isDump(data) {
		return errors.New("there is no output of an image in it")
	}
	return t.addWords(data)
}

func isDump(data []byte) bool {
	return len(data) >= 4 && binary.LittleEndian.Uint32(data)>>8 == magic>>8
}

// fromHex returns the bytes of little-endian words, up to one that is unknown.
func fromHex(text []byte) (data []byte) {
	for line := range bytes.Lines(text) {
		line, _, _ = bytes.Cut(line, []byte("//"))
		for digits := range bytes.FieldsSeq(line) {
			if digits[0] == '@' {
				continue
			}
			// A wide word may be known only in its low part.
			unknown := bytes.LastIndexAny(digits, "xXzZ")
			word, err := hex.AppendDecode(nil, digits[unknown+1:])
			if err != nil {
				return data
			}
			slices.Reverse(word)
			if data = append(data, word...); unknown >= 0 {
				return data
			}
		}
	}
	return data
}
