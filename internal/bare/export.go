package bare

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
)

// An export is an image that runs by itself, on its way to a file.
type export struct {
	*outfile.Draft
	options Options
	format  Format
	success string
	modules []*harness.Module
}

// NewExport starts an image, whose format the end of path chooses. Unless its
// modules judge their states, it does not call its success a pass.
func (o Options) NewExport(path string, judges bool) (image.Export, error) {
	format, err := formatOf(path)
	if err != nil {
		return nil, err
	}
	e := &export{options: o, format: format, success: "DONE, NOT JUDGED"}
	if judges {
		e.success = verdicts[passed]
	}
	e.Draft, err = outfile.NewDraft(path)
	return e, err
}

func (e *export) Add(module *harness.Module) error {
	e.modules = append(e.modules, module)
	return nil
}

func (e *export) Finish(m *port.Machine, config harness.Config, trailer func(harness.Printer)) error {
	board, err := e.options.Board(e.modules[0].Program.Test.Arch)
	if err != nil {
		return err
	}
	var parcels []harness.Parcel
	for _, module := range e.modules {
		parcel := module.Parcel(config)
		if err := board.Check(parcel); err != nil {
			return &litmus.Error{File: module.Program.Test.File, Err: err}
		}
		parcels = append(parcels, parcel)
	}
	runtime := func(h harness.Host) *asm.Unit { return harness.Standalone(m, h, config, trailer) }
	built, err := board.build(&host{Board: board, success: e.success}, runtime, parcels)
	if err != nil {
		return err
	}
	if built.Modules < len(parcels) {
		size := built.start
		for _, parcel := range parcels {
			size += len(parcel.Bytes)
		}
		return board.tooLarge(uint64(size))
	}
	file, err := built.File(e.format)
	if err == nil {
		_, err = e.Write(file)
	}
	if err != nil {
		return err
	}
	return e.Commit(0o666)
}
