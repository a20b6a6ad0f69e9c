package finding

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/shell"
	"github.com/concord-verify/concord/litmus"
)

// Words returns the flags that choose the target and set it up.
func (s Setup) Words() []string { return slices.Concat([]string{"-target", s.Target}, s.Flags) }

// command returns the shell command that replays a test, less its file.
func (s Setup) command(a *Account) string {
	words := slices.Concat([]string{shell.Program(), "run"}, s.Words())
	if arch, _ := litmus.ParseArch(a.Arch); !strings.EqualFold(s.Model, script.ModelFor(arch).String()) {
		words = append(words, "-model", s.Model)
	}
	return shell.Join(words...)
}

// portable returns the setup with absolute paths, so that it works from any folder.
func (s Setup) portable() Setup {
	if kind, rest, ok := strings.Cut(s.Target, ":"); ok {
		s.Target = kind + ":" + absoluteIn(rest)
	}
	s.Flags, s.Model = absolutes(s.Flags), strings.ToLower(s.Model)
	return s
}

// absoluteIn is absolutes for the name of a program, or for a command.
func absoluteIn(text string) string {
	words, err := shell.Split(text)
	if whole := absolutes([]string{text})[0]; whole != text || err != nil || slices.Equal(words, absolutes(words)) {
		return whole
	}
	return shell.Join(absolutes(words)...)
}

// absolutes gives its whole path to each word that has a slash and names a file.
func absolutes(words []string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		_, missing := os.Stat(word)
		if path, err := filepath.Abs(word); err == nil && missing == nil && strings.Contains(word, "/") {
			words[i] = path
		}
	}
	return words
}

// With returns the setup after what another gives. A target of another kind takes none of its flags.
func (s Setup) With(other Setup) Setup {
	kind := func(target string) string { return strings.Split(target, ":")[0] }
	if other.Target != "" && kind(other.Target) != kind(s.Target) {
		s.Flags = nil
	} else if slices.Equal(s.Flags, absolutes(other.Flags)) { // they are only said again
		other.Flags = nil
	}
	return Setup{cmp.Or(other.Target, s.Target), slices.Concat(s.Flags, other.Flags), cmp.Or(other.Model, s.Model)}
}

// Equal reports whether two setups have the same words, once their paths are absolute.
func (s Setup) Equal(other Setup) bool {
	s, other = s.portable(), other.portable()
	return slices.Equal(s.Words(), other.Words()) && s.Model == other.Model
}
