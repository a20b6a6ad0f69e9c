package gather

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
)

// MaxRecord is the length in bytes of the longest line of JSON.
const MaxRecord = 256 << 20

// lines yields those that are not blank, in batches. The last may be an error.
func lines(text *bufio.Reader) iter.Seq[[]*record] {
	const batchSize = 64 << 10
	return func(yield func([]*record) bool) {
		var batch []*record
		for number, size := 1, 0; ; number++ {
			line, err := readLine(text)
			if line = bytes.TrimSpace(line); err != nil && err != io.EOF {
				batch = append(batch, &record{number: number, err: fmt.Errorf("the rest cannot be read: %w", err)})
			} else if len(line) > 0 {
				batch, size = append(batch, &record{number: number, text: line}), size+len(line)
			}
			if err != nil || size >= batchSize {
				if !yield(batch) || err != nil {
					return
				}
				batch, size = nil, 0
			}
		}
	}
}

// readLine takes time in proportion to a line's length, which a bufio.Scanner does not.
func readLine(text *bufio.Reader) (line []byte, err error) {
	for err = bufio.ErrBufferFull; err == bufio.ErrBufferFull; {
		var piece []byte
		if piece, err = text.ReadSlice('\n'); len(line)+len(piece) > MaxRecord {
			return nil, fmt.Errorf("the line is longer than the limit of %d MiB", MaxRecord>>20)
		}
		line = append(line, piece...)
	}
	return line, err
}
