//go:build !unix

package farm

import "os"

// isLocked has nothing to guard where there is no Slurm.
func isLocked(*os.File) bool { return false }
