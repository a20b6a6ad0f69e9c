package spike

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

const base = 0x80000000

// The instructions of the tests. All use a0 as an address and a1 as a result.
const (
	here       = 0x00000517 // auipc a0, 0
	setVector  = 0x30551073 // csrw mtvec, a0
	load       = 0x10053583 // ld a1, 256(a0)
	loadAcross = 0x10153583 // ld a1, 257(a0)
	loadDevice = 0x00000583 // lb a1, 0(zero)
	store      = 0x10a53023 // sd a0, 256(a0)
	patchCode  = 0x00052423 // sw zero, 8(a0)
	reserve    = 0x100535af // lr.d a1, (a0)
	claim      = 0x180535af // sc.d a1, zero, (a0)
	readCycle  = 0xb00025f3 // csrr a1, mcycle
	readCause  = 0x342025f3 // csrr a1, mcause
	readTval   = 0x343025f3 // csrr a1, mtval
	readIP     = 0x344025f3 // csrr a1, mip
	readCustom = 0x7c0025f3 // csrr a1, 0x7c0
	allOnes    = 0xfff00593 // li a1, -1
	toASID     = 0x0045d593 // srli a1, a1, 4
	setStatus  = 0x30059073 // csrw mstatus, a1
	setSatp    = 0x18059073 // csrw satp, a1
	fencePages = 0x12000073 // sfence.vma
	ebreak     = 0x00100073
)

// line returns the line of the instruction at an index. In its effects, a number is the digits after 0x.
func line(index int, word uint32, effects string) string {
	text := fmt.Sprintf("core   0: 3 0x%016x (0x%08x)", base+4*index, word)
	for effect := range strings.FieldsSeq(effects) {
		if n, err := strconv.ParseUint(effect, 16, 64); err == nil {
			effect = fmt.Sprintf("0x%016x", n)
		}
		text += " " + effect
	}
	return text + "\n"
}

func trap(index int, name string, value uint64) string {
	return fmt.Sprintf("core   0: exception %s, epc 0x%016x\ncore   0:           tval 0x%016x\n", name, base+4*index, value)
}

// judge runs some steps of a log against the built-in core, and returns the outcome in words.
func judge(t *testing.T, code []uint32, log, profile string, steps uint64) string {
	dir := t.TempDir()
	image, _ := binary.Append(nil, binary.LittleEndian, append(code, make([]uint32, 4)...))
	for name, data := range map[string][]byte{"image": image, "log": []byte(log), "profile": []byte(profile)} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	session, err := lockstep.Open(t.Context(), lockstep.Setup{
		DUT: lockstep.Side{Kind: Log, Arg: filepath.Join(dir, "log"), Profiles: []string{filepath.Join(dir, "profile")}},
		REF: lockstep.Side{Kind: lockstep.Builtin}, Limit: steps,
		NewBoard: func(config rv.Config) (*board.Board, error) {
			return board.New(board.Spec{Image: filepath.Join(dir, "image"), Hart: config, RAMSize: 4 << 20})
		},
	})
	if err != nil {
		return "error: " + err.Error()
	}
	defer session.Close()
	result, err := session.Run()
	if err != nil {
		return "error: " + err.Error()
	} else if m := result.Mismatch; m != nil {
		return fmt.Sprintf("%s at %d", m.Differences[0].Name, m.Index)
	}
	return fmt.Sprintf("match (%v)", result.Adopted)
}

func TestVerdicts(t *testing.T) {
	first := line(0, here, "x10 80000000")
	vectored := first + line(1, setVector, "c773_mtvec 80000000") // the handler is the start
	ones := line(0, allOnes, "x11 ffffffffffffffff")
	loaded := line(1, load, "x11 0 mem 80000100")
	reserved := first + line(1, reserve, "x11 100535af00000517 mem 80000000")
	for _, c := range []struct {
		name         string
		code         []uint32
		log, profile string
		steps        uint64
		want         string
	}{
		{"clean", []uint32{here, load}, first + loaded, "", 2, "match ()"},
		{"as saved elsewhere", []uint32{here, load}, "\ufeff\r\n" + strings.NewReplacer("\n", "\r\n", " ", "\t").Replace(first+loaded), "", 2, "match ()"},
		{"old format", []uint32{here, load}, strings.ReplaceAll(first+loaded, "core   0: ", ""), "", 2, "match ()"},
		{"wrong load", []uint32{here, load}, first + line(1, load, "x11 1 mem 80000100"), "", 2, "a1 at 1"},
		{"no result", []uint32{here}, line(0, here, ""), "", 1, "a0 at 0"},
		{"stray result", []uint32{here, load}, first + line(1, load, "x11 0 x12 1 mem 80000100"), "", 2, "a2 at 1"},
		{"no store", []uint32{here, store}, first + line(1, store, ""), "", 2, "store at 1"},
		{"narrow store", []uint32{here, store}, first + line(1, store, "mem 80000100 0x80000000"), "", 2, "store size at 1"},
		{"skipped instruction", []uint32{here, load, load}, first + line(2, load, ""), "", 2, "pc at 0"},

		{"counter", []uint32{readCycle}, line(0, readCycle, "x11 999"), "", 1, "match (counters: 1)"},
		{"pending timer", []uint32{readIP}, line(0, readIP, "x11 880"), "", 1, "match (pending bits: 1)"},
		{"pending from nowhere", []uint32{readIP}, line(0, readIP, "x11 2"), "", 1, "a1 at 0"},
		{"device", []uint32{loadDevice}, line(0, loadDevice, "x11 ffffffffffffff80 mem 0"), "", 1, "match (device loads: 1, devices on one side only: 1)"},
		{"device, not extended", []uint32{loadDevice}, line(0, loadDevice, "x11 80 mem 0"), "", 1, "trap at 0"},
		{"failed sc", []uint32{here, reserve, claim}, reserved + line(2, claim, "x11 1"), "", 3, "match (SC failures: 1)"},
		{"sc with no lr", []uint32{here, claim}, first + line(1, claim, "x11 0 mem 80000000 0"), "", 2, "a1 at 1"},
		{"misaligned", []uint32{here, setVector, loadAcross}, vectored + trap(2, "trap_load_address_misaligned", base+257) + first, "", 4, "match (misaligned accesses: 1)"},
		{"misaligned, unseen", []uint32{here, setVector, loadAcross}, vectored + first, "", 4, "match (misaligned accesses: 1)"},
		{"misaligned, pinned", []uint32{here, setVector, loadAcross}, vectored + first, "misaligned allow", 4, "trap at 2"},
		{"zero tval", []uint32{here, setVector, ebreak}, vectored + trap(2, "trap_breakpoint", 0) + first, "", 4, "match (trap values: 1)"},
		{"wrong tval", []uint32{here, setVector, ebreak}, vectored + trap(2, "trap_breakpoint", 4) + first, "", 4, "tval at 2"},
		{"zero tval, unseen", []uint32{here, readTval, setVector, ebreak},
			first + line(1, readTval, "x11 0") + line(2, setVector, "") + first + line(1, readTval, "x11 0"), "", 6, "match (trap values: 1)"},
		{"wrong cause, unseen", []uint32{here, readCause, setVector, ebreak},
			first + line(1, readCause, "x11 0") + line(2, setVector, "") + first + line(1, readCause, "x11 2"), "", 6, "a1 at 5"},
		{"masked interrupt", []uint32{here, setVector, load}, vectored + trap(2, "interrupt #7", 0) + first, "", 4, "trap at 2"},
		{"no paging, so no SUM", []uint32{allOnes, setStatus}, ones + line(1, setStatus, "c768_mstatus 8000000a007279aa"), "paging none", 2, "match (free CSR bits: 1)"},
		{"paging, but no SUM", []uint32{allOnes, setStatus}, ones + line(1, setStatus, "c768_mstatus 8000000a007279aa"), "", 2, "mstatus at 1"},
		{"no paging, so no fence", []uint32{here, setVector, fencePages}, vectored + first, "paging none", 4, "match (choices of the profiles: 1)"},
		{"paging, but no fence", []uint32{here, setVector, fencePages}, vectored + first, "", 4, "trap at 2"},
		{"no ASIDs", []uint32{allOnes, toASID, setSatp}, ones + line(1, toASID, "x11 fffffffffffffff") + line(2, setSatp, "c384_satp fffffffffff"), "", 3, "match (free CSR bits: 1)"},
		{"custom CSR", []uint32{readCustom}, line(0, readCustom, "x11 5"), "csr 0x7c0 reset=5", 1, "match ()"},
		{"custom CSR, wrong", []uint32{readCustom}, line(0, readCustom, "x11 7"), "csr 0x7c0 reset=5", 1, "a1 at 0"},
		{"custom CSR, free", []uint32{readCustom}, line(0, readCustom, "x11 7"), "CSR 0x7C0 reset=5 free=2", 1, "match (free CSR bits: 1)"},

		{"stale code", []uint32{here, patchCode, load}, first + line(1, patchCode, "mem 80000008 0x00000000") + line(2, load, "x11 0 mem 80000100"), "", 3, "no fence.i"},
		{"cut between lines", []uint32{here, load}, first, "", 2, "ends after 1 instructions"},
		{"cut in a line", []uint32{here, load}, first + loaded[:45], "", 2, "log:2: the line has no end"},
		{"garbage", []uint32{here, load}, first + "Segmentation fault\n", "", 2, "log:2: expected a line"},
		{"empty", []uint32{here}, "", "", 1, "has no instructions"},
		{"second hart", []uint32{here, load}, first + strings.Replace(loaded, "0:", "1:", 1), "", 2, "second hart"},
		{"RV32", []uint32{here}, "core   0: 3 0x80000000 (0x00000517)\n", "", 1, "the log is of RV32"},
		{"another image", []uint32{load}, first, "", 1, "runs another image"},
		{"bad profile", []uint32{here}, first, "\npaging sv40", 1, "profile:2: paging takes one of"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := judge(t, c.code, c.log, c.profile, c.steps)
			if got != c.want && !(strings.HasPrefix(got, "error: ") && strings.Contains(got, c.want)) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// A guest raises a software interrupt and spins. The core must take it, but may be a little late.
func TestPendingInterrupt(t *testing.T) {
	const enable, unmask, spin = 0x30456073, 0x30046073, 0x6f // csrsi mie, 10; csrsi mstatus, 8; j .
	type step struct {
		word    uint32
		effects string
	}
	byCSR := []step{{0x34416073, ""}}                                                                             // csrsi mip, 2
	byCLINT := []step{{0x020005b7, "x11 2000000"}, {0x00100613, "x12 1"}, {0x00c5a023, "mem 2000000 0x00000001"}} // msip = 1
	for _, c := range []struct {
		raise []step
		last  uint32
		spins int
		want  string
	}{
		{byCSR, unmask, 60, "match ()"},
		{byCSR, unmask, 100, "trap at 66"},
		{byCSR, spin, 100, "match ()"},
		{byCLINT, unmask, 1000, "match ()"},
		{byCLINT, unmask, 70_000, "trap at 65540"},
	} {
		var code []uint32
		var log string
		for i, s := range slices.Concat(c.raise, []step{{enable, ""}, {c.last, ""}}) {
			code, log = append(code, s.word), log+line(i, s.word, s.effects)
		}
		if c.last != spin {
			code = append(code, spin)
		}
		log += strings.Repeat(line(len(code)-1, spin, ""), c.spins)
		if got := judge(t, code, log, "", uint64(c.spins)); got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

// A load goes through an entry that has just been cleared. M-mode does it all, with MPRV.
func TestStaleTranslation(t *testing.T) {
	const nop, fence, satp, status, entry, alias = 0x13, 0x12000073, 0x8000000000080001, 0x20800, base + 0x1018, 0xc0000000
	for between, want := range map[uint32]string{nop: "match (stale translations: 1)", fence: "trap at 9"} {
		code, log := make([]uint32, 0x1020/4), ""
		for i, step := range []struct {
			word    uint32
			effects string
		}{
			{here, "x10 80000000"},
			{0x10053583, fmt.Sprintf("x11 %x mem 80000100", uint64(satp))}, {0x18059073, ""}, // ld a1, 256(a0); csrw satp, a1
			{0x10853583, fmt.Sprintf("x11 %x mem 80000108", status)}, {0x3005a073, ""}, // ld a1, 264(a0); csrs mstatus, a1
			{0x11053603, fmt.Sprintf("x12 %x mem 80000110", uint64(entry))}, // ld a2, 272(a0)
			{0x11853683, fmt.Sprintf("x13 %x mem 80000118", uint64(alias))}, // ld a3, 280(a0)
			{0x00063023, fmt.Sprintf("mem %x 0", uint64(entry))},            // sd zero, 0(a2)
			{between, ""},
			{0x0006a583, fmt.Sprintf("x11 %x mem %x", here, uint64(alias))}, // lw a1, 0(a3)
		} {
			code[i], log = step.word, log+line(i, step.word, step.effects)
		}
		copy(code[0x100/4:], []uint32{satp & (1<<32 - 1), satp >> 32, status, 0, entry, 0, alias})
		code[0x1010/4], code[0x1018/4] = base>>2|0xcf, base>>2|0xcf
		if got := judge(t, code, log, "pmp-entries 0", 10); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHex(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.StringMatching(`[0-9a-fA-F]{1,16}`).Draw(t, "digits")
		after := rapid.StringMatching(`[/:@G`+"`"+`g \x10\x19][0-9]{8}`).Draw(t, "after")
		want, _ := strconv.ParseUint(digits, 16, 64)
		p := parser{rest: []byte("0x" + digits + after)}
		if got, n := p.hex(); got != want || n != len(digits) {
			t.Fatalf("got %#x of %d digits", got, n)
		}
	})
}

func FuzzLog(f *testing.F) {
	f.Add(line(0, store, "x1 2 f3 4 c773_mtvec 5 mem 6 mem 6 7") + trap(1, "interrupt #7", 0))
	f.Fuzz(func(t *testing.T, log string) {
		for reader := newLogReader("log", strings.NewReader(log), 64); ; {
			r, err := reader.Next()
			if err != nil {
				return
			}
			for _, reg := range r.Regs {
				if reg.Number == 0 || reg.Number >= 64 {
					t.Fatalf("got register %d", reg.Number)
				}
			}
		}
	})
}
