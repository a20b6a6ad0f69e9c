package device

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

// nextData returns the first stretch of an image, from an offset up to its size, that is no hole.
func nextData(image io.ReaderAt, offset, size int64) (start, end int64) {
	file, ok := image.(io.Seeker)
	if !ok {
		return offset, size
	}
	start, err := file.Seek(offset, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return size, size
	} else if err == nil {
		end, err = file.Seek(start, unix.SEEK_HOLE)
	}
	if err != nil {
		return offset, size
	}
	return min(start, size), min(end, size)
}
