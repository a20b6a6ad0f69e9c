package lockstep

import (
	"io/fs"
	"strings"
	"testing"
)

func TestBuiltinProfilesParse(t *testing.T) {
	for _, name := range ProfileNames() {
		text, _ := fs.ReadFile(profiles, "profiles/"+name+".profile")
		if p, err := ReadProfile("builtin"); err != nil || p.apply(name, string(text)) != nil {
			t.Errorf("%s: %v, %v", name, err, p.apply(name, string(text)))
		}
	}
}

func TestBadProfiles(t *testing.T) {
	for text, want := range map[string]string{
		"colour red": "unknown word", "base none": "base takes one of", "pmp-entries 65": "at most 64", "pmp-grain 6": "power of two",
		"csr": "needs a name", "csr mepc..mstatus": "is empty", "csr mepc mask=1": "no setting", "csr mepc reset=x": "not a number",
	} {
		p, _ := ReadProfile("builtin")
		if err := p.apply("mine", "# a title\n"+text); err == nil || !strings.HasPrefix(err.Error(), "mine:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func FuzzProfile(f *testing.F) {
	f.Add("base qemu\ncsr pmpaddr0..pmpaddr3 free=3 absent\npmp-entries 8")
	f.Fuzz(func(t *testing.T, text string) {
		if p, _ := ReadProfile("builtin"); p.apply("fuzz", text) == nil && (p.PMPEntries > 64 || p.PMPGrain < 4) {
			t.Errorf("got %+v", p)
		}
	})
}
