# QEMU from version 9 on.
base         builtin
other-csrs   either
quirk        amo-as-load
quirk        lazy-fs

# It keeps bits of extensions that are off.
csr medeleg  free=0xfc0c00
csr mideleg  free=0x3444
csr mie      free=0xffffffffffff3444
csr menvcfg  free=0x7ffffffffffffffe
csr menvcfgh free=0x7fffffff
csr senvcfg  free=0xf0
csr mstatus  free=0xcc00000000
csr mstatush free=0xc0

# It keeps bits that mean nothing.
csr mepc     free=3
csr sepc     free=3
csr pmpcfg0..pmpcfg3 free=0x6060606060606060
csr pmpaddr0..pmpaddr15 free=0xffc0000000000000

# It has bits for all counters whatever the ISA, and stimecmp drives STIP whatever menvcfg says.
csr mcounteren    free
csr scounteren    free
csr mcountinhibit free
csr mip           free=0x20
