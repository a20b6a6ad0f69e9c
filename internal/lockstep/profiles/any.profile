# A core of which nothing is known, so each access may go either way.
base         builtin
misaligned   either
accessed     either
reservation  64
other-csrs   either

# Any of these bits may be fixed.
csr medeleg       free
csr mcounteren    free
csr scounteren    free
csr mcountinhibit free
csr menvcfg       free
csr senvcfg       free
csr satp          free=0x0ffff00000000000   # the ASID of RV64
