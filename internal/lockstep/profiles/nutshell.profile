# NEMU as it is built for NutShell. It has PMP registers, but checks nothing.
base         nemu
reservation  4
pmp-grain    4
pmp-entries  0
csr pmpcfg0..pmpaddr15 writable=0 free
csr pmpcfg0            writable=0x1f1f1f1f
csr pmpaddr0..pmpaddr3 writable=0x3fffffff
