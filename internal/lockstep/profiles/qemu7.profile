# QEMU 7.2 and 8, and a GDB stub of QEMU's, which does not tell its version.
base         qemu
quirk        lazy-fs

# VS and UXL can be written, and SD follows VS.
csr mstatus  free=0x800000cf80000600
