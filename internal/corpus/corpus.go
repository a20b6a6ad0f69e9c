// Package corpus gives tests the reference suites, which live outside the
// repository: in $CONCORD_DATA, or else in ../shared/data beside the checkout.
package corpus

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Suites names the archives of litmus tests that concord supports.
var Suites = []string{"x86", "x86_64", "aarch64", "riscv"}

// A Test is a litmus file with herd7's output for it, which may be empty.
type Test struct {
	Path     string // within its archive, such as aarch64/mp/MP.litmus
	Text     []byte
	Expected string
}

// Root returns the folder of the reference data, which may not exist.
func Root() string {
	_, here, _, _ := runtime.Caller(0)
	return cmp.Or(os.Getenv("CONCORD_DATA"), filepath.Join(filepath.Dir(here), "../../../shared/data"))
}

// Path returns the place of a data file, and skips the test if it is absent.
func Path(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the reference data is absent; set CONCORD_DATA to its folder: %v", err)
	}
	return path
}

// Litmus is Load for a test, which it skips if the data is absent.
func Litmus(t testing.TB, suite string) []Test {
	t.Helper()
	Path(t, "litmus")
	tests, err := Load(suite)
	if err != nil {
		t.Fatal(err)
	}
	return tests
}

// Load returns the tests of one archive, sorted by path.
func Load(suite string) ([]Test, error) {
	files, err := unpack(filepath.Join(Root(), "litmus", suite+".tar.gz"))
	var tests []Test
	for path, text := range files {
		if strings.HasSuffix(path, ".litmus") {
			tests = append(tests, Test{path, text, string(files[path+".expected"])})
		}
	}
	slices.SortFunc(tests, func(a, b Test) int { return cmp.Compare(a.Path, b.Path) })
	return tests, err
}

func unpack(path string) (map[string][]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	files, archive := map[string][]byte{}, tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if err == io.EOF {
			return files, nil
		}
		if err == nil {
			files[filepath.Clean(header.Name)], err = io.ReadAll(archive)
		}
		if err != nil {
			return nil, err
		}
	}
}

// Line returns the rest of the line of herd7's output that starts with prefix.
func (t Test) Line(prefix string) string {
	_, rest, _ := strings.Cut("\n"+t.Expected, "\n"+prefix)
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

// States returns the final states that herd7 lists.
func (t Test) States() []string {
	lines := strings.Split(t.Expected, "\n")
	end := slices.Index(lines, "Witnesses")
	if end < 0 {
		return nil
	}
	return lines[2 : end-1]
}
