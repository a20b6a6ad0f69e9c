# NEMU as it is built to be checked against Spike for NutShell: no PMP registers, and FS is fixed.
base         nutshell
csr pmpcfg0..pmpaddr15 absent
csr mstatus  writable=0x7e19aa
