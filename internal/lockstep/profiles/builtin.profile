# concord's own hart.
modes        msu
paging       sv57
misaligned   allow
accessed     set
pmp-entries  16
pmp-grain    4
pmp-reset    off
reservation  4
other-csrs   exact
