# NutShell, as NEMU's library for it has it. That has PMP registers, but checks nothing.
base         builtin
paging       sv39
misaligned   trap
accessed     trap
pmp-entries  0
csr pmpcfg0..pmpaddr15
csr mstatus  writable=0x7e79aa   # FS too, though there is no FPU
