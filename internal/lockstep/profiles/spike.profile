# Spike, and the logs that begin in its boot ROM.
base         builtin
misaligned   either     # it allows them only with Zicclsm
accessed     trap
pmp-reset    open
other-csrs   either

csr medeleg       free=0x80001
csr menvcfg       free=1
csr senvcfg       free=1
csr mcountinhibit free
