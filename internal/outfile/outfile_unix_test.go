//go:build unix

package outfile

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func writeText(t *testing.T, path, text string) {
	t.Helper()
	draft, err := NewDraft(path)
	if err != nil {
		t.Fatal(err)
	}
	defer draft.Discard()
	draft.WriteString(text)
	if err := draft.Commit(0o666); err != nil {
		t.Fatal(err)
	}
}

func modeOf(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Lstat(path)
	if err != nil {
		t.Fatal(err)
	}
	return info.Mode()
}

func TestALinkIsFollowedAndKept(t *testing.T) {
	t.Chdir(t.TempDir())
	writeText(t, "file", "old")
	if err := os.Symlink("file", "link"); err != nil {
		t.Fatal(err)
	}
	writeText(t, "link", "new")
	if text, _ := os.ReadFile("file"); string(text) != "new" || modeOf(t, "link").Type() != fs.ModeSymlink {
		t.Errorf("the file holds %q, and the link is %v", text, modeOf(t, "link"))
	}
}

func TestAPipeIsWrittenInPlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o666); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	writeText(t, path, "new")
	if text, _ := io.ReadAll(reader); string(text) != "new" || modeOf(t, path).Type() != fs.ModeNamedPipe {
		t.Errorf("it gave %q, and is now %v", text, modeOf(t, path))
	}
}

func TestModesObeyTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	for mask, want := range map[int][2]fs.FileMode{0o077: {0o600, 0o700}, 0o002: {0o664, 0o775}} {
		syscall.Umask(mask)
		folder := filepath.Join(t.TempDir(), "new")
		if err := StoreNew(folder, File{Name: "text"}, File{Name: "program", IsProgram: true}); err != nil {
			t.Fatal(err)
		}
		if got := [2]fs.FileMode{modeOf(t, filepath.Join(folder, "text")), modeOf(t, filepath.Join(folder, "program"))}; got != want {
			t.Errorf("with the umask %#o: got %v, want %v", mask, got, want)
		}
	}
}

func TestALockIsRefusedOnlyWhileAnotherHasIt(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "lock")
	unlock, first := Lock(path)
	_, second := Lock(path)
	unlock()
	unlock, third := Lock(path)
	unlock()
	if _, without := Lock(dir); !first || second || !third || !without { // a folder cannot be locked
		t.Errorf("got %v, %v, %v and, with no lock to be had, %v", first, second, third, without)
	}
}
