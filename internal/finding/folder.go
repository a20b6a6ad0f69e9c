package finding

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/concord-verify/concord/internal/textfile"
)

// A Folder is a finding on disk.
type Folder struct {
	Path string
	Record
}

// Open reads the record of a folder.
func Open(path string) (*Folder, error) {
	file := filepath.Join(path, RecordFile)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a finding: it has no %s", path, RecordFile)
	}
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	f := &Folder{Path: path}
	switch err = json.Unmarshal([]byte(text), &f.Record); {
	case f.Format > Format:
		err = fmt.Errorf("it has format %d, and this concord reads format %d", f.Format, Format)
	case err == nil && (f.Format != Format || f.Found == nil):
		err = errors.New("it is not the record of a finding")
	}
	if err != nil {
		return nil, &textfile.Error{File: file, Err: err}
	}
	return f, nil
}
