# A core of which nothing is known, so each access may go either way.
base         builtin
misaligned   either
accessed     either
reservation  64
other-csrs   either
