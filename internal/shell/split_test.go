package shell

import (
	"slices"
	"testing"
)

func TestSplitKeepsTextAsText(t *testing.T) {
	got, err := Split(` ./sim  +a={hex} 'b c'"d \" e" '' f\ g $HOME * ; "\n" `)
	if want := []string{"./sim", "+a={hex}", `b cd " e`, "", "f g", "$HOME", "*", ";", `\n`}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := Split(`a 'b`); err == nil {
		t.Error("an open quote is taken")
	}
}

func FuzzSplitUndoesQuote(f *testing.F) {
	f.Add("it's", "a \"b\"\\\n")
	f.Add("", "$x")
	f.Fuzz(func(t *testing.T, a, b string) {
		if got, err := Split(Quote(a) + " " + Quote(b)); err != nil || !slices.Equal(got, []string{a, b}) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
