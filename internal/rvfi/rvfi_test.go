package rvfi

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func readAll(data string) (records []Record, err error) {
	for reader := NewReader("in", strings.NewReader(data)); ; {
		r, err := reader.Next()
		if err == io.EOF {
			return records, nil
		} else if err != nil {
			return records, err
		}
		records = append(records, *r)
	}
}

func lines(orders ...int) (text string) {
	for _, order := range orders {
		text += fmt.Sprintf("order=%d insn=13 pc_rdata=80000000 rd_addr=0 rd_wdata=0\n", order)
	}
	return text
}

func TestFormsOfOneRecord(t *testing.T) {
	want := Record{PC: 0x8000000a, Word: 0x00100513, RD: 10, Result: 0x10, Mode: 4}
	const pairs = "order=0 insn=00100513 pc_rdata=8000000a rd_addr=10 rd_wdata=10 mode=3\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(pairs)
	packed, _ := binary.Append(nil, binary.LittleEndian, want)
	for _, text := range []string{
		pairs, wide, string(packed), "\ufeff" + strings.ToUpper(pairs),
		"VCD info: depth=3\n\n# a comment\n[ 120 ] RVFI_order = 0, rvfi_insn = 0x100513,\tpc_rdata=8000000A rd_addr=0xa rd_wdata=10 mode=3 cycle=7\r\n$finish",
		"My trace\r\n\"cycle\",\"valid\",order,insn,pc_rdata,rd_addr,rd_wdata,mode\r\n\r\n1,0,x,x,x,x,x,x\r\n2,1,0,100513,8000000a,10,10,3\r\n",
	} {
		if got, err := readAll(text); err != nil || len(got) != 1 || got[0] != want {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

func TestOrder(t *testing.T) {
	for _, orders := range [][]int{{0, 2, 1, 3}, {3, 2, 1, 0}, {1, 2, 4, 3}} {
		records, err := readAll(lines(orders...))
		for i, r := range records {
			if r.Order != records[0].Order+uint64(i) {
				t.Errorf("%v gives %d at %d", orders, r.Order, i)
			}
		}
		if err != nil || len(records) != len(orders) {
			t.Errorf("%v gives %d records, and %v", orders, len(records), err)
		}
	}
}

func TestBadInput(t *testing.T) {
	endless := []int{0}
	for order := range 2 * Window {
		endless = append(endless, order+2)
	}
	for text, want := range map[string]string{
		"":                              "in: it holds no RVFI records",
		"hello\n":                       "in: it holds no RVFI records",
		lines(0, 1, 3):                  "in: the record with order 2 is missing",
		lines(2, 3):                     "in: the record with order 0 is missing",
		lines(endless...):               "in: the record with order 1 is missing",
		lines(0, 1, 1):                  "in:3: order 1 comes twice",
		lines(0) + "order=1 insn=13":    "in:2: the record lacks pc_rdata, rd_addr, rd_wdata",
		lines(0) + "trap=0 " + lines(1): "in:2: the record has trap, which the first lacks",
		"mem_addr=0 " + lines(0):        "in:1: the record lacks mem_rmask, mem_wmask, mem_wdata",
		"trap=2 " + lines(0):            "in:1: trap is 2, which is out of range",
		"trap=x " + lines(0):            "in:1: trap has bits that are x or z",
		"order=0a":                      `in:1: order is "0a"; expected a number in base 10`,
		"pc_rdata=10000000000000000":    "in:1: pc_rdata is 10000000000000000, which is out of range",
		"order pc_rdata\n1\n":           "in:2: expected 2 values, found 1",
		strings.Repeat("=", 1<<17):      "in:1: the line is too long for an RVFI record",
		string(make([]byte, Size+9)):    "in: record 2: the last record is cut short, after 9 of its 88 bytes",
	} {
		if _, err := readAll(text); err == nil || err.Error() != want {
			t.Errorf("%.80q gives %v, want %s", text, err, want)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte(lines(1, 0)))
	f.Add([]byte("order insn pc_rdata rd_addr rd_wdata\n0 13 0 0 x\n"))
	f.Add(bytes.Repeat([]byte{0}, Size))
	f.Fuzz(func(t *testing.T, data []byte) {
		records, _ := readAll(string(data))
		for i, r := range records {
			if r.Order != records[0].Order+uint64(i) || r.RD|r.RS1|r.RS2 >= 32 {
				t.Fatalf("record %d is %+v", i, r)
			}
		}
	})
}
