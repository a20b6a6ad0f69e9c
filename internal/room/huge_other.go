//go:build !linux

package room

func preferHugePages([]byte) {}
