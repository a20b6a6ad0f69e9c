package outfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// A File is one that is to be stored in a folder.
type File struct {
	Name, Text string
	IsProgram  bool
}

// Store puts files in a folder so that they outlast a crash. All are on the
// disk before any takes its name, and they take their names in order.
func Store(folder string, files ...File) (err error) {
	drafts := make([]*Draft, len(files))
	for i, file := range files {
		if drafts[i], err = NewDraft(filepath.Join(folder, file.Name)); err != nil {
			return err
		}
		defer drafts[i].Discard()
		if _, err = drafts[i].WriteString(file.Text); err == nil {
			err = drafts[i].Sync()
		}
		if err != nil {
			return drafts[i].blame(err)
		}
	}
	for i, draft := range drafts {
		mode := fs.FileMode(0o666)
		if files[i].IsProgram {
			mode = fs.ModePerm
		}
		if err := draft.Commit(mode); err != nil {
			return err
		}
	}
	return syncFolder(folder)
}

// StoreNew is Store for a new folder, which appears whole or not at all.
func StoreNew(folder string, files ...File) error {
	if Exists(folder) {
		return fs.ErrExist
	}
	// A draft that was left behind has the same name, and goes first.
	parent := filepath.Dir(folder)
	draft := filepath.Join(parent, "."+filepath.Base(folder)+".draft")
	defer os.RemoveAll(draft)
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	if err := os.MkdirAll(draft, 0o777); err != nil {
		return err
	}
	if err := Store(draft, files...); err != nil {
		return err
	}
	if err := os.Rename(draft, folder); err != nil {
		return err
	}
	return syncFolder(parent)
}

// syncFolder puts a folder's names on the disk, where a system can be asked to.
func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err = folder.Sync(); runtime.GOOS == "windows" || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}
