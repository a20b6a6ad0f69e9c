package outfile

import (
	"os"

	"github.com/gofrs/flock"
)

// Lock takes the lock of a file, and reports false if another process has it.
// It goes without where there are no locks, as on the file systems of many clusters.
func Lock(path string) (unlock func(), ok bool) {
	// NFS locks only what is open for writing, and a folder may be a team's.
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	isOurs, err := lock.TryLock()
	return func() { _ = lock.Close() }, isOurs || err != nil
}
