// Package cat reads memory models in the cat language of herdtools7 and
// checks executions against them.
//
// A [Model] is a file with all that it includes. [Model.Check] judges one
// [Graph]. For many executions, [Model.Compile] reduces the model once to
// operations on bit matrices, and a [Checker] repeats only those that the
// latest change of the execution affects.
package cat

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/textfile"
)

//go:embed lib
var library embed.FS

// builtIn stands in messages for the folder of the embedded files.
const builtIn = "built-in"

// A Model is a memory model. It is safe for concurrent use.
type Model struct {
	// Path is the file that the model was read from.
	Path string
	// Arch is the first word of the model's title, which may name an architecture.
	Arch string
	// Registers says that the model asks, by catdep, for the events of registers.
	Registers bool

	body block
}

// Load reads a model. It looks for the model, the standard library and each
// included file in the current folder, then in dirs, then beside the file that
// includes it, and last among the built-in files. Any error is an [*Error].
func Load(name string, dirs ...string) (*Model, error) {
	return newLoader(dirs).model(func(l *loader) (string, string) { return l.find(name, position{file: name}) })
}

// BuiltIn returns one of the built-in files, whatever files are on disk.
func BuiltIn(name string) (*Model, error) {
	return newLoader(nil).model(func(l *loader) (string, string) { return l.find(name, position{file: builtInPath(name)}) })
}

// Parse reads a model from the contents of a file, as Load would.
func Parse(path string, data []byte, dirs ...string) (*Model, error) {
	text, err := textfile.Decode(path, data)
	if err != nil {
		return nil, err
	}
	return newLoader(dirs).model(func(*loader) (string, string) { return path, text })
}

// BuiltIn reports whether the model is one of the built-in files.
func (m *Model) BuiltIn() bool { return isBuiltIn(m.Path) }

// Checks returns the names of the model's checks, in order.
func (m *Model) Checks() (names []string) {
	seen := map[*statement]bool{}
	var visit func(block)
	visit = func(b block) {
		for _, s := range b {
			if s.kind == checkStatement && s.name != "" && !slices.Contains(names, s.name) {
				names = append(names, s.name)
			}
			for i := 0; i < len(s.blocks) && !seen[s]; i++ {
				visit(s.blocks[i])
			}
			seen[s] = true
		}
	}
	visit(m.body)
	return names
}

func builtInPath(name string) string { return builtIn + " " + name }
func isBuiltIn(path string) bool     { return strings.HasPrefix(path, builtInPath("")) }

type loader struct {
	dirs  []string
	files map[string]*file // by path; nil while it is being read
	depth int
}

func newLoader(dirs []string) *loader {
	return &loader{dirs: append([]string{"."}, dirs...), files: map[string]*file{}}
}

func (l *loader) model(source func(*loader) (path, text string)) (m *Model, err error) {
	err = catch[*Error](func() {
		path, text := source(l)
		f := l.parse(path, text, position{file: path})
		m = &Model{Path: path, Arch: f.arch, Registers: f.registers}
		m.body = slices.Concat(l.include("stdlib.cat", position{file: path}), f.body)
	})
	return m, err
}

func (l *loader) include(name string, at position) block {
	path, text := l.find(name, at)
	return l.parse(path, text, at).body
}

func (l *loader) parse(path, text string, at position) *file {
	f, seen := l.files[path]
	if seen && f == nil {
		at.failf("%s includes itself", path)
	}
	if !seen {
		if l.depth++; l.depth > MaxNesting {
			at.failf("includes are nested deeper than the limit of %d", MaxNesting)
		}
		l.files[path] = nil
		f = parse(path, text, l.include)
		l.files[path] = f
		l.depth--
	}
	return f
}

// find returns the path and the text of a file that is named at a position.
// Built-in files see only one another.
func (l *loader) find(name string, at position) (path, text string) {
	dirs := append(slices.Clip(l.dirs), filepath.Dir(at.file))
	switch {
	case isBuiltIn(at.file):
		dirs = nil
	case filepath.IsAbs(name):
		dirs = []string{""}
	case at.file == name:
		dirs = l.dirs
	}
	for _, dir := range dirs {
		path = filepath.Join(dir, name)
		if _, read := l.files[path]; read {
			return path, ""
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		text, err := textfile.Read(path)
		if err != nil {
			panic(err)
		}
		return path, text
	}
	data, err := library.ReadFile("lib/" + name)
	if err != nil {
		at.failf("found no %s in the current folder, the -I folders or the built-in library", name)
	}
	return builtInPath(name), string(data)
}
