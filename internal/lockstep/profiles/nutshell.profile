# NEMU as it is built for NutShell. It has PMP registers, but checks nothing.
base         nemu
reservation  4
pmp-entries  0
csr pmpcfg0..pmpaddr15 free
