# NEMU with an FPU and without H, as it is built for XiangShan's Yanqihu and Nanhu.
base         builtin
paging       sv39
misaligned   trap
accessed     trap
illegal-tval zero
pmp-grain    4K
reservation  64
other-csrs   either

csr time          absent
csr menvcfg       writable=0 free=1
csr senvcfg       writable=0 free=1
csr medeleg       writable=0xcb3ff free=0xc0000
csr mcountinhibit writable=0xfffffffd free=2
csr mhpmevent3..mhpmevent31 writable=0xfc0000ffffffffff
csr pmpaddr0..pmpaddr15     writable=0x3fffffffff free=0x3fffffc0000000   # by the width of an address
csr tselect..tinfo absent
