package trace

import (
	"encoding/binary"
	"math/bits"
)

// This file is a short cut through the lines that programs print, such as
// `0: M[8] := 5 was=4 @ 100:`. It compares several bytes at once and has few
// branches. What it does not take, the scanner reads as if it had not looked.

// A window is the text from some point on. It may run on past the line, which
// is harmless, as nothing here matches the newline.
type window [64]byte

func (w *window) word(at uint) uint64 { return binary.LittleEndian.Uint64(w[at:]) }

func (s *scanner) window() *window {
	if cap(s.text)-s.at < len(window{}) {
		return nil
	}
	return (*window)(s.text[s.at : s.at+len(window{})])
}

// decimal returns the number that eight bytes start with, and its count of digits.
func decimal(word uint64) (n uint64, digits uint) {
	const ones = 0x0101010101010101
	n = word ^ '0'*ones
	digits = uint(bits.TrailingZeros64((n|(n+0x76*ones))&(0x80*ones))) / 8
	n = n << (-8 * int(digits) & 63) * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	return n * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff * (10000<<32 + 1) >> 32, digits
}

// What stands between the numbers, with the first byte lowest.
const (
	beforeAddress = ':' | ' '<<8 | 'M'<<16 | '['<<24
	beforeLoaded  = ']' | ' '<<8 | '='<<16 | '='<<24 | ' '<<32
	beforeStored  = ']' | ' '<<8 | ':'<<16 | '='<<24 | ' '<<32
	beforeOld     = ' ' | 'w'<<8 | 'a'<<16 | 's'<<24 | '='<<32
	beforeTime    = ' ' | '@'<<8 | ' '<<16

	threeBytes, fourBytes, fiveBytes = 1<<24 - 1, 1<<32 - 1, 1<<40 - 1
)

// usualAccess reads a load, or a store with its was=, and reports whether it did.
func (s *scanner) usualAccess(op *Op) bool {
	w := s.window()
	if w == nil {
		return false
	}
	thread, at := uint64(w[0]-'0'), uint(1)
	if thread > 9 || w[1] != ':' {
		thread, at = decimal(w.word(0))
	}
	if at == 0 || w.word(at)&fourBytes != beforeAddress {
		return false
	}
	addr, n := decimal(w.word(at + 4))
	at += 4 + n
	value, digits := decimal(w.word(at + 5))
	operator := w.word(at) & fiveBytes
	at += 5 + digits
	kind := Load
	if operator == beforeStored {
		kind = Store
	}
	if n == 0 || digits == 0 || w[at] > ' ' || min(operator^beforeLoaded, operator^beforeStored) != 0 {
		return false
	}
	op.Thread, op.Kind, op.Addr, op.Value = uint32(thread), kind, addr, value
	if w.word(at)&fiveBytes == beforeOld && kind == Store {
		if old, n := decimal(w.word(at + 5)); n > 0 && w[at+5+n] <= ' ' {
			op.Old, op.Flags, at = old, Overwrites, at+5+n
		}
	}
	s.at += int(at)
	return true
}

// usualTime reads a time that ends its line.
func (s *scanner) usualTime() Time {
	w := s.window()
	if w == nil || w.word(0)&threeBytes != beforeTime {
		return untimed
	}
	begin, n := decimal(w.word(3))
	end, digits := decimal(w.word(4 + n))
	if n == 0 || w[3+n] != ':' || w[4+n+digits] != '\n' {
		return untimed
	}
	if s.at += int(4 + n + digits); digits == 0 {
		return Time{int64(begin), NoTime}
	}
	return Time{int64(begin), int64(end)}
}
