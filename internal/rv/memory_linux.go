package rv

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// allocate returns zeros that last as long as m. They lie outside Go's heap,
// whose garbage would otherwise be allowed to grow as large.
func (m *Memory) allocate(size uint64) ([]byte, error) {
	bytes, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err == nil {
		_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // only a hint
		runtime.AddCleanup(m, func(bytes []byte) { _ = unix.Munmap(bytes) }, bytes)
	}
	return bytes, err
}
