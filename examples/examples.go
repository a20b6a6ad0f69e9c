// Package examples holds the files that the manual uses, so that an installed concord has them too.
package examples

import "embed"

// Files has a pattern for each kind of source, which leaves out whatever has been built from them.
//
//go:embed */*.litmus */*.axe */*.[sS] */*.inc */*.sv */*.svh */Makefile
var Files embed.FS
