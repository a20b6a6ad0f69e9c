package shard

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/textfile"
)

// Extension ends the names of the parts in a folder.
const Extension = ".part"

// ReadAll reads files, and the parts in folders. It passes over those that hold
// no result. With an error, it still returns the parts that it could read.
func ReadAll(paths ...string) (parts []*Part, err error) {
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		entries, unread := os.ReadDir(path)
		if unread != nil {
			err = errors.Join(err, textfile.PathError(path, unread))
		}
		for _, e := range entries {
			if strings.HasSuffix(e.Name(), Extension) {
				files = append(files, filepath.Join(path, e.Name()))
			}
		}
	}
	type reading struct {
		part *Part
		err  error
	}
	for r := range parallel.Map(slices.Values(files), func(path string) (r reading) {
		r.part, r.err = Read(path)
		return r
	}) {
		if r.err == nil {
			parts = append(parts, r.part)
		} else if !errors.Is(r.err, errEmpty) {
			err = errors.Join(err, r.err)
		}
	}
	return parts, err
}
