package outfile

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// IsArchive reports whether a path ends in .tar, .tgz or .tar.gz.
func IsArchive(path string) bool { return isZipped(path) || hasSuffix(path, ".tar") }

func isZipped(path string) bool { return hasSuffix(path, ".tgz") || hasSuffix(path, ".tar.gz") }

func hasSuffix(path, suffix string) bool { return strings.HasSuffix(strings.ToLower(path), suffix) }

// An Archive is a tar file with no folder around its files.
type Archive struct {
	draft  *Draft
	to     io.Writer
	made   time.Time
	finals []func() error // that empty the layers of writers, outermost first
}

// NewArchive starts an archive, which is compressed if its path says so.
func NewArchive(path string) (*Archive, error) {
	draft, err := NewDraft(path)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriterSize(draft, 64<<10)
	// The time is truncated, as make complains of one in the future.
	a := &Archive{draft: draft, to: buffered, made: time.Now().Truncate(time.Second), finals: []func() error{buffered.Flush}}
	if isZipped(path) {
		zipper := gzip.NewWriter(buffered)
		a.to, a.finals = zipper, []func() error{zipper.Close, buffered.Flush}
	}
	return a, nil
}

// Add adds a file.
func (a *Archive) Add(name, text string, mode fs.FileMode) error {
	if len(name) > nameSize { // GNU's form for a long name is an entry before that of its file
		if err := a.add('L', "././@LongLink", name+"\x00", 0); err != nil {
			return err
		}
	}
	return a.add('0', name, text, mode)
}

const (
	blockSize = 512
	nameSize  = 100
)

// add writes an entry. Package archive/tar would link concord to the C library, to look up owners.
func (a *Archive) add(kind byte, name, text string, mode fs.FileMode) error {
	var header, padding [blockSize]byte
	copy(header[:nameSize], name)
	const owner, blankSum = 0, "        "
	copy(header[nameSize:], fmt.Sprintf("%07o\x00%07o\x00%07o\x00%011o\x00%011o\x00%s%c", mode.Perm(), owner, owner, len(text), a.made.Unix(), blankSum, kind))
	copy(header[257:], "ustar  ")
	sum := 0
	for _, b := range header {
		sum += int(b)
	}
	copy(header[148:], fmt.Sprintf("%06o\x00", sum))
	_, err := a.to.Write(slices.Concat(header[:], []byte(text), padding[:-len(text)&(blockSize-1)]))
	return a.draft.blame(err)
}

// Finish puts the archive at its path.
func (a *Archive) Finish() error {
	_, err := a.to.Write(make([]byte, 2*blockSize))
	for i := 0; i < len(a.finals) && err == nil; i++ {
		err = a.finals[i]()
	}
	if err != nil {
		return a.draft.blame(err)
	}
	return a.draft.Commit(0o666)
}

// Discard removes the archive, unless it was finished.
func (a *Archive) Discard() { a.draft.Discard() }
