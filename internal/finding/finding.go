// Package finding explains a failing test, and keeps it in a folder.
package finding
