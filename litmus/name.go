package litmus

import "github.com/concord-verify/concord/internal/textfile"

// NameIn returns the name of the test in a file, whatever follows it there.
func NameIn(path string) (name string, ok bool) {
	text, err := textfile.Read(path)
	p := parser{source: source{path, text, 1}, test: &Test{File: path}}
	if err != nil || p.catch(p.title) != nil {
		return "", false
	}
	return p.test.Name, true
}
