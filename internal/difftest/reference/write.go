package reference

import (
	"embed"
	"errors"
	"os"
	"path/filepath"

	"github.com/concord-verify/concord/internal/difftest"
)

//go:embed files
var files embed.FS

// Write makes a library for this machine that carries the running program, and
// puts the C header and the SystemVerilog module beside it. It returns their paths.
func Write(path string, server, checker []string) (paths []string, err error) {
	host, err := difftest.ThisHost()
	if err != nil {
		return nil, err
	}
	self, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	library, err := Library(host, Program{self, server, checker})
	if err != nil {
		return nil, err
	}
	if err := replace(path, library, 0o777); err != nil {
		return nil, err
	}
	paths = append(paths, path)
	sources, _ := files.ReadDir("files")
	for _, source := range sources {
		text, _ := files.ReadFile("files/" + source.Name())
		paths = append(paths, filepath.Join(filepath.Dir(path), source.Name()))
		err = errors.Join(err, replace(paths[len(paths)-1], text, 0o666))
	}
	return paths, err
}

// replace writes a new file, so that a running simulation keeps the one that it has mapped.
func replace(path string, data []byte, mode os.FileMode) error {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		_ = os.Remove(path) // if that fails, the file may still be writable
	}
	return os.WriteFile(path, data, mode)
}
