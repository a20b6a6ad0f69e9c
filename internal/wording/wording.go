// Package wording writes numbers for people to read.
package wording

import (
	"fmt"
	"strconv"
	"time"
)

// Figure writes a count with commas.
func Figure[N int | uint64](n N) string {
	digits := strconv.FormatUint(uint64(max(n, 0)), 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Counted writes a count with a noun, which takes an s unless there is one.
func Counted[N int | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Figure(n) + " " + noun
}

// Rounded writes a count to three digits, with k, M, G or T.
func Rounded(count uint64) string {
	n, unit := float64(count), 0
	for ; n >= 999.5 && unit < 4; unit++ {
		n /= 1000
	}
	return fmt.Sprintf("%.3g%s", n, [...]string{"", "k", "M", "G", "T"}[unit])
}

// Seconds writes a time to about three digits, and nothing for none.
func Seconds(seconds float64) string {
	switch {
	case seconds <= 0:
		return ""
	case seconds < 0.9995:
		return fmt.Sprintf("%.3g ms", seconds*1000)
	case seconds < 100:
		return fmt.Sprintf("%.3g s", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}
