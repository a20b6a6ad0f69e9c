package trace

import "encoding/binary"

// This file is a short cut through the lines that programs print, such as
// `0: M[8] := 5 was=4 @ 100:`. It compares several bytes at once and has few
// branches. What it does not take, the scanner reads as if it had not looked.

// A window is the text from some point on. It may run on past the line, which
// is harmless, as nothing here matches the newline.
type window [128]byte

func (w *window) word(at uint) uint64 { return binary.LittleEndian.Uint64(w[at:]) }

func (s *scanner) window() *window {
	if cap(s.text)-s.at < len(window{}) {
		return nil
	}
	return (*window)(s.text[s.at : s.at+len(window{})])
}

// number returns one of up to 16 digits in either base, and its length. That is
// 0 if there is none. After 16 digits, it is for the caller to look for more.
func (w *window) number(at uint) (n uint64, length uint) {
	if w.word(at)&0xffff|lower<<8 == '0'|'x'<<8 {
		if n, length = hexadecimal(w.word(at + 2)); length == 0 {
			return 0, 0
		}
		if low, more := hexadecimal(w.word(at + 10)); length == 8 && more > 0 {
			n, length = n<<(4*more)|low, 8+more
		}
		return n, 2 + length
	}
	n, length = decimal(w.word(at))
	if low, more := decimal(w.word(at + 8)); length == 8 && more > 0 {
		n, length = n*powersOfTen[more]+low, 8+more
	}
	return n, length
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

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
	if w[at+4+n] != ']' {
		addr, n = w.number(at + 4)
	}
	at += 4 + n
	value, digits := decimal(w.word(at + 5))
	if w[at+5+digits] > ' ' {
		value, digits = w.number(at + 5)
	}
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
		old, n := decimal(w.word(at + 5))
		if w[at+5+n] > ' ' {
			old, n = w.number(at + 5)
		}
		if n > 0 && w[at+5+n] <= ' ' {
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
