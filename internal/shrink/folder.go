package shrink

import (
	"cmp"
	"context"
	"errors"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/script"
)

// Folder shrinks the best test of a folder, on the device that it failed on,
// and saves the result there. If the work is cut short it saves the best so
// far, and the folder stays unfinished.
func Folder(ctx context.Context, device script.Device, folder *finding.Folder) error {
	from := folder.Best()
	if traits := device.Traits(); traits.Exact && traits.Pace >= quickPace && !folder.Finished {
		from = folder.Found // so that an interrupt does not change the result
	}
	f, err := folder.Load(ctx, from)
	if err != nil && from != folder.Found { // a crash came between its files
		f, err = folder.Load(ctx, folder.Found)
	}
	if err != nil {
		return err
	}
	checker, err := folder.Checker()
	if err != nil {
		return err
	}
	shrunk, err := Shrink(ctx, device, checker, f)
	if errors.Is(err, ErrNoFailure) {
		return folder.SaveElusive()
	} else if err != nil && finding.Instructions(shrunk.Script.Program) >= folder.Best().Instructions {
		return err
	}
	if len(shrunk.Messages) == 0 {
		err = cmp.Or(err, shrunk.Listen(context.WithoutCancel(ctx), device))
	}
	return cmp.Or(folder.SaveShrunk(shrunk, err == nil), err)
}
