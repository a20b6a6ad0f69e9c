package corpus

import (
	"path/filepath"
	"testing"
)

// Traces returns the files of one of Axe's suites, litmus or more-random, by
// name: tests.axe, and the answers for each model, such as TSO.txt. It skips
// the test if the data is absent.
func Traces(t testing.TB, suite string) map[string][]byte {
	t.Helper()
	unpacked, err := unpack(Path(t, "axe/"+suite+".tar.gz"))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{}
	for path, text := range unpacked {
		files[filepath.Base(path)] = text
	}
	return files
}
