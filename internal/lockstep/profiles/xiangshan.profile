# NEMU as it is built for XiangShan's Kunminghu, whose other extensions have bits in these CSRs.
base         nemu
paging       sv48
misaligned   allow
illegal-tval word
pmp-entries  32
csr mstatus  free=0x800004c001000600
csr mideleg  free=0x3444
csr medeleg  free=0xfc0400
csr mie      free=0x3444
csr menvcfg  free=0x7ffffffffffffffe
csr senvcfg  free=0x3000000f0
csr time
csr pmpaddr0..pmpaddr31 writable=0x3fffffffffff
csr tselect..tinfo
