package trace

import "math/bits"

// This file reads eight digits at a time, from a word whose first byte is lowest.

// The lowest and the highest bit of each byte of a word.
const lows, highs = 0x0101010101010101, 0x8080808080808080

// decimal returns the number that a word starts with, and its count of digits.
// With no digit the number means nothing.
func decimal(word uint64) (n uint64, digits uint) {
	n = word ^ '0'*lows
	digits = uint(bits.TrailingZeros64((n|(n+0x76*lows))&highs)) / 8
	n = n << (-8 * int(digits) & 63) * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	return n * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff * (10000<<32 + 1) >> 32, digits
}

// hexadecimal is decimal for base 16.
func hexadecimal(word uint64) (n uint64, digits uint) {
	letters := between(word|lower*lows, 'a', 'f')
	digits = uint(bits.TrailingZeros64(^(letters|between(word, '0', '9'))&highs)) / 8
	n = word&(0xf*lows) + 9*(letters>>7)
	n = n << (-8 * int(digits) & 63) * (0x10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	return n * (0x100<<16 + 1) >> 16 & 0x0000ffff0000ffff * (0x10000<<32 + 1) >> 32, digits
}

// between returns the highest bit of each byte that is in a range of ASCII.
func between(word, first, last uint64) uint64 {
	ascii := word &^ highs
	return (ascii + (0x80-first)*lows) &^ (ascii + (0x7f-last)*lows) &^ word & highs
}
