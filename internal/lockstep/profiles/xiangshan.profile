# NEMU as it is built for XiangShan's Kunminghu.
base         builtin
paging       sv48
accessed     trap
pmp-entries  32
pmp-grain    4K
reservation  64
other-csrs   either

csr pmpaddr0..pmpaddr31 writable=0x3fffffffffff
csr stimecmp      reset=0xffffffffffffffff
csr mcountinhibit free=2

# Its other extensions have bits in these.
csr mstatus  free=0x800004c001000600
csr mideleg  free=0x3444
csr medeleg  free=0xfc0400
csr mie      free=0x3444
csr menvcfg  reset=0x80000000000000f0 writable=0xe0000003000000f0 free=0x7fffffffffffffff
csr senvcfg  reset=0xf0 writable=0x3000000f0 free=0x3000000f1
