package shrink

import (
	"cmp"
	"context"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/script"
)

// Folder shrinks the best test of a folder, on the device that it failed on,
// and saves the result there. If the work is cut short it saves the best so
// far, and the folder stays unfinished.
func Folder(ctx context.Context, device script.Device, folder *finding.Folder) error {
	f, err := folder.Load(ctx, folder.Best())
	if err != nil && folder.Shrunk != nil { // a crash came between its files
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
	if shrunk == f && err != nil {
		return err
	}
	if shrunk != f {
		err = cmp.Or(err, shrunk.Listen(context.WithoutCancel(ctx), device))
	}
	return cmp.Or(folder.SaveShrunk(shrunk, err == nil), err)
}
