package board

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/concord-verify/concord/internal/textfile"
)

// maxImage is the most bytes that are loaded from a file.
const maxImage = 4 << 30

// An input is a file that is read only as far as it is loaded, since
// debugging information can make it far larger than the memory.
type input struct {
	*io.SectionReader
	room uint64 // the most bytes that it may give
}

// readInput calls read on a file that may give so many bytes. Its error names the file.
func readInput[T any](path string, room uint64, read func(input) (T, error)) (result T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return result, textfile.PathError(path, err)
	}
	defer file.Close()
	in, err := newInput(file, min(room, maxImage))
	if err == nil {
		result, err = read(in)
	}
	if err != nil {
		return result, textfile.PathError(path, err)
	}
	return result, nil
}

func newInput(file *os.File, room uint64) (input, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return input{}, err
	case info.Mode()&os.ModeDevice != 0:
		return input{}, errors.New("expected a file, not a device")
	case info.Mode().IsRegular():
		return input{io.NewSectionReader(file, 0, info.Size()), room}, nil
	}
	data, err := io.ReadAll(io.LimitReader(file, int64(room)+1))
	in := input{io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), room}
	if err == nil && uint64(len(data)) > room {
		err = in.tooLarge()
	}
	return in, err
}

func (in input) tooLarge() error {
	if in.room == maxImage {
		return fmt.Errorf("it would load more than the limit of %d GiB", maxImage>>30)
	}
	return fmt.Errorf("it would load more than the board's memory of %d KiB; see -m and -board", in.room>>10)
}

// take returns some bytes, which lie within the file.
func (in input) take(offset, size uint64) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(in, int64(offset), int64(size)), data)
	return data, err
}

// whole returns all of the file.
func (in input) whole() ([]byte, error) {
	switch size := uint64(in.Size()); {
	case size == 0:
		return nil, errors.New("the file is empty")
	case size > in.room:
		return nil, in.tooLarge()
	default:
		return in.take(0, size)
	}
}
