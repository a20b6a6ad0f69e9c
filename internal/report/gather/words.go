package gather

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// figure writes a count with commas.
func figure[N int | uint64](n N) string {
	digits := strconv.FormatUint(uint64(max(n, 0)), 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func unlessZero[N int | uint64](n N) string {
	if n == 0 {
		return ""
	}
	return figure(n)
}

// counted writes a count with its noun, which is given in the singular.
func counted[N int | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return figure(n) + " " + noun
}

// duration writes seconds to about three digits.
func duration(seconds float64) string {
	switch {
	case seconds <= 0:
		return ""
	case seconds < 1:
		return fmt.Sprintf("%.3g ms", min(seconds*1000, 999))
	case seconds < 100:
		return fmt.Sprintf("%.3g s", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

// evidence joins an explanation with the command that replays it.
func evidence(text, replay string) string {
	if replay != "" {
		text += "\n\nTo replay it: " + replay
	}
	return strings.TrimSpace(text)
}
