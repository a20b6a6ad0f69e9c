package logs

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/suite"
	"github.com/concord-verify/concord/internal/textfile"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// A Log holds the results of a file, or the sum of several.
type Log struct {
	Path string
	// Errors says what could not be read or added up.
	Errors []error

	// Each name has one result, or more if they are of different tests.
	byName map[string][]*Result
}

// Options says how logs are read.
type Options struct {
	// Selection renames results, and picks those that are kept.
	suite.Selection
}

// Load reads a log, which may be compressed with gzip. Results of one test
// are added up as they come, so memory does not grow with repeats. It
// stops early if ctx is done.
func (o *Options) Load(ctx context.Context, path string) *Log {
	log := &Log{Path: path, byName: map[string][]*Result{}}
	text, err := Open(path)
	if err != nil {
		log.Errors = append(log.Errors, err)
		return log
	}
	defer text.Close()
	for result, err := range Read(path, text) {
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			log.Errors = append(log.Errors, err)
		} else if result.Name = o.Rename(result.Name); o.Keeps(result.Name) {
			log.add(result)
		}
	}
	return log
}

// Open returns the text of a file or of [Stdin], which may be compressed with gzip.
func Open(path string) (_ io.ReadCloser, err error) {
	file := io.NopCloser(os.Stdin)
	if path != Stdin {
		if file, err = os.Open(path); err != nil {
			return nil, textfile.PathError(path, err)
		}
	}
	text, err := decode(file)
	if err != nil {
		file.Close()
		return nil, textfile.PathError(path, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{text, file}, nil
}

// decode undoes compression, and drops a byte order mark.
func decode(in io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(in)
	magic, err := buffered.Peek(2)
	if err != nil && err != io.EOF {
		return nil, err
	}
	if in = buffered; string(magic) == "\x1f\x8b" {
		if in, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return textfile.NewReader(in), nil
}

// LoadAll yields several logs in order, reading on all cores.
func (o *Options) LoadAll(ctx context.Context, paths []string) iter.Seq[*Log] {
	return func(yield func(*Log) bool) {
		// Few logs are in memory at a time.
		for some := range slices.Chunk(paths, runtime.GOMAXPROCS(0)) {
			for log := range parallel.Map(slices.Values(some), func(path string) *Log { return o.Load(ctx, path) }) {
				if !yield(log) {
					return
				}
			}
		}
	}
}

// Merge adds up logs. Results that share a name but cannot be added up are
// all kept, and each gives an error.
func (o *Options) Merge(ctx context.Context, paths []string) *Log {
	sum := &Log{byName: map[string][]*Result{}}
	for log := range o.LoadAll(ctx, paths) {
		sum.Errors = append(sum.Errors, log.Errors...)
		for _, result := range log.Results() {
			sum.add(result)
		}
	}
	return sum
}

// maxNamesakes bounds the different tests of one name in a log.
const maxNamesakes = 1000

func (l *Log) add(r *Result) {
	namesakes := l.byName[r.Name]
	var refusal error
	for _, known := range namesakes {
		if refusal = known.absorb(r); refusal == nil {
			return
		}
	}
	if len(namesakes) == maxNamesakes {
		refusal = fmt.Errorf("it is dropped: the limit is %d different tests of one name", maxNamesakes)
	} else {
		l.byName[r.Name] = append(namesakes, r)
	}
	// A merge does not repeat what the log of both has said.
	if refusal != nil && (l.Path != "" || namesakes[len(namesakes)-1].File != r.File) {
		l.Errors = append(l.Errors, textfile.Errorf(r.File, r.Line, "%s: %w", r.Name, refusal))
	}
}

// Results returns the results in the order of their names.
func (l *Log) Results() []*Result {
	results := make([]*Result, 0, len(l.byName))
	for _, namesakes := range l.byName {
		results = append(results, namesakes...)
	}
	slices.SortStableFunc(results, func(a, b *Result) int { return strings.Compare(a.Name, b.Name) })
	return results
}

// counterpart returns the result of the log that is most likely of the same
// test as r, or nil if none has its name.
func (l *Log) counterpart(r *Result) *Result {
	return likeliest(l.byName[r.Name],
		func(other *Result) bool { return other.Hash == r.Hash },
		func(other *Result) bool { return sameLocations(other, r) })
}

// likeliest returns the first item that passes the earliest test that any
// passes, or else the first item, or nil.
func likeliest[T any](items []*T, tests ...func(*T) bool) *T {
	if len(items) == 0 {
		return nil
	}
	for _, test := range tests {
		if i := slices.IndexFunc(items, test); i >= 0 {
			return items[i]
		}
	}
	return items[0]
}
