package outfile

import (
	"archive/tar"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestArchiveReadsBack(t *testing.T) {
	type file struct {
		name, text string
		mode       fs.FileMode
	}
	files := []file{{"empty", "", 0o644}, {"é ü.sh", "true\n", 0o755}}
	for _, size := range []int{99, 100, 101, 511, 512, 513} {
		files = append(files, file{strings.Repeat("n", size), strings.Repeat("t", size), 0o644})
	}
	path := filepath.Join(t.TempDir(), "a.tar")
	archive, err := NewArchive(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		if err := archive.Add(f.name, f.text, f.mode); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Finish(); err != nil {
		t.Fatal(err)
	}
	written, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer written.Close()
	reader := tar.NewReader(written)
	for _, want := range files {
		header, err := reader.Next()
		if err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(reader)
		if got := (file{header.Name, string(text), header.FileInfo().Mode()}); got != want || !header.ModTime.Equal(archive.made) {
			t.Errorf("read %v of %v, want %v", got, header.ModTime, want)
		}
	}
	if _, err := reader.Next(); err != io.EOF {
		t.Errorf("the archive ends with %v", err)
	}
}
