package image

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/port"
)

// An Export is a set of tests on its way to another machine.
type Export interface {
	// Add adds a test, which must have been compiled with a Log.
	Add(*harness.Module) error
	// Finish adds the runtime and puts the export in its place.
	Finish(m *port.Machine, config harness.Config, trailer func(harness.Printer)) error
	// Discard removes what an unfinished export has written.
	Discard()
}

// NewExport starts an export. The end of path chooses its form: .elf is one
// static Linux executable; .tar, .tgz and .tar.gz are a source bundle in an
// archive; anything else is a source bundle in a folder.
func NewExport(path string, options BundleOptions) (Export, error) {
	ending := strings.ToLower(filepath.Ext(path))
	isELF := ending == ".elf"
	var files fileSet
	var err error
	switch {
	case ending == ".bin" || ending == ".hex":
		return nil, errors.New("a " + ending + " file is a bare-metal image, which needs -target bare")
	case isELF && options.OS == mac:
		return nil, errors.New("macOS cannot run an ELF file; export a folder or a .tar")
	case isELF:
		file, err := outfile.NewDraft(path)
		return &executable{Draft: file}, err
	case outfile.IsArchive(path):
		files, err = outfile.NewArchive(path)
	default:
		files, err = newFolder(path)
	}
	return &bundle{fileSet: files, BundleOptions: options}, err
}

// An executable is the Export that is one ELF file.
type executable struct {
	*outfile.Draft
	modules []byte
}

func (e *executable) Add(module *harness.Module) error {
	e.modules = append(e.modules, module.Code.Bytes...)
	return nil
}

func (e *executable) Finish(m *port.Machine, config harness.Config, trailer func(harness.Printer)) error {
	file, err := ELF(m, harness.Standalone(m, Linux{}, config, trailer), e.modules)
	if err == nil {
		_, err = e.Write(file)
	}
	if err != nil {
		return err
	}
	return e.Commit(0o777)
}
