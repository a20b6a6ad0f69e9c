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
	for i, word := range words {
		words[i] = shell.Quote(word)
	}
	return strings.Join(words, " ")
}

// portable returns the setup with absolute paths, so that it works from any folder.
func (s Setup) portable() Setup {
	// A target's program with no slash is looked for on PATH.
	if kind, rest, _ := strings.Cut(s.Target, ":"); strings.Contains(rest, "/") {
		s.Target = kind + ":" + absolute(rest)
	}
	s.Flags, s.Model = slices.Clone(s.Flags), strings.ToLower(s.Model)
	for i, word := range s.Flags {
		s.Flags[i] = absolute(word)
	}
	return s
}

// absolute returns the whole path of a word that names a file, and any other word as it is.
func absolute(word string) string {
	info, err := os.Stat(word)
	if path, bad := filepath.Abs(word); err == nil && bad == nil && !info.IsDir() {
		return path
	}
	return word
}

// With returns the setup after what another gives. A target of another kind takes none of its flags.
func (s Setup) With(other Setup) Setup {
	kind := func(target string) string { return strings.Split(target, ":")[0] }
	if other.Target != "" && kind(other.Target) != kind(s.Target) {
		s.Flags = nil
	}
	return Setup{cmp.Or(other.Target, s.Target), slices.Concat(s.Flags, other.Flags), cmp.Or(other.Model, s.Model)}
}

// Equal reports whether two setups have the same words.
func (s Setup) Equal(other Setup) bool {
	return slices.Equal(s.Words(), other.Words()) && s.Model == other.Model
}
