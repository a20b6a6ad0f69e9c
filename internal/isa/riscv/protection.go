package riscv

// The bits of a page-table entry.
const (
	PTEValid = 1 << iota
	PTERead
	PTEWrite
	PTERun
	PTEUser
	PTEGlobal
	PTEAccessed
	PTEDirty

	PTEFrameAt  = 10 // the first bit of its page number
	PTEReserved = 0x3ff << 54
)

// The fields of a PMP entry's configuration.
const (
	PMPRead    = 1 << 0
	PMPWrite   = 1 << 1
	PMPRun     = 1 << 2
	PMPMatch   = 3 << 3 // 0 for off, or else one of the next three
	PMPTop     = 1 << 3
	PMPFour    = 2 << 3
	PMPAligned = 3 << 3
	PMPLocked  = 1 << 7
)
