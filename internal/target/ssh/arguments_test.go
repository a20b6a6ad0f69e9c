package ssh

import (
	"strings"
	"testing"
)

func TestNamesOfHosts(t *testing.T) {
	for name, want := range map[string]string{
		"board":            "board",
		"me@board:2222":    "-p 2222 me@board",
		"me@[::1]:22":      "-p 22 me@::1",
		"fe80::1":          "fe80::1",
		"":                 "",
		"me@":              "",
		"board:ssh":        "",
		"-V":               "",
		"me@-V":            "",
		"-oPort=1@board:2": "",
	} {
		words, err := arguments(name, Options{})
		got := strings.Replace(strings.Join(words, " "), "-T -o ControlMaster=no -o RemoteCommand=none -- ", "", 1)
		if got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q and error %v, want %q", name, got, err, want)
		}
	}
}
