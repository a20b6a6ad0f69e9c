package textfile

import (
	"maps"
	"strings"
	"testing"
)

func TestEntriesTakeAnyLineEnd(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		got := maps.Collect(Entries(strings.Join([]string{"# a title", " a ", "", "b"}, end)))
		if !maps.Equal(got, map[int]string{2: "a", 4: "b"}) {
			t.Errorf("lines that end in %q give %v", end, got)
		}
	}
}
