package formal

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/fuzz/gen"
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rvfi"
)

// A trial is a random program, with the records of a correct core.
type trial struct {
	*testing.T
	config  rv.Config
	board   *board.Map
	program board.Segment
	records []rvfi.Record
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newTrial makes records with exact addresses, or else with those of whole words, which are all read.
func newTrial(t *testing.T, xlen int, seed uint64, aligned bool) *trial {
	tr := &trial{T: t, board: must(board.ReadMap("virt"))}
	tr.config = rv.Config{ISA: riscv.Everything(xlen).Without(riscv.F, riscv.D, riscv.Sstc), Choices: rv.DefaultChoices()}
	tr.config.MisalignedTraps, tr.config.AccessedTraps = true, true
	image := must(gen.Generate(must(prog.NewTarget(tr.config, tr.board, 0)), gen.Shape{Pieces: 300, Turns: 2}, seed).Assemble())
	tr.program = board.Segment{Range: board.Range{Base: tr.board.RAM.Base, Size: uint64(len(image.Bytes))}, Data: image.Bytes}
	b := must(board.Empty(tr.board, tr.config))
	b.Hart.Memory().Write(tr.program.Base, tr.program.Data)

	instrs, intr := ir.NewCache(tr.config.ISA), uint8(0)
	for stop := board.Running; stop == board.Running && len(tr.records) < 5000; {
		var c rv.Commit
		r := rvfi.Record{Order: uint64(len(tr.records)), Intr: intr}
		if ops := instrs.Get(lockstep.Peek(b.Hart)).Ops; len(ops) > 0 && ops[0].A < riscv.F0 {
			r.RS1, r.RS1Value = ops[0].A, b.Hart.Reg(ops[0].A)
		}
		if stop, intr = b.Step(t.Context(), &c), 0; c.Trapped {
			intr, r.Trap = 1, 1
		}
		if c.Trap.Cause.IsInterrupt() {
			continue
		}
		r.PC, r.Next, r.Word, r.Mode, r.RD, r.Result = c.PC, c.Next, c.Word, uint8(c.Priv)+1, c.Dest, b.Hart.Reg(c.Dest)
		r.Address, r.Stored = c.Load.Address|c.Store.Address, c.Store.Value
		r.ReadMask, r.WriteMask = 1<<c.Load.Size-1, 1<<c.Store.Size-1
		if offset := r.Address % uint64(xlen/8); aligned {
			r.Address, r.Stored, r.ReadMask, r.WriteMask = r.Address-offset, r.Stored<<(8*offset), min(r.ReadMask, 1)*(1<<(xlen/8)-1), r.WriteMask<<offset
		}
		tr.records = append(tr.records, r)
	}
	return tr
}

func (tr *trial) run(records []rvfi.Record) lockstep.Result {
	path := filepath.Join(tr.TempDir(), "records")
	if err := os.WriteFile(path, must(binary.Append(nil, binary.LittleEndian, records)), 0o666); err != nil {
		tr.Fatal(err)
	}
	session := must(lockstep.Open(tr.Context(), lockstep.Setup{
		DUT: lockstep.Side{Kind: Stream, Arg: path}, REF: lockstep.Side{Kind: lockstep.Builtin}, Hart: tr.config, Limit: uint64(len(records)),
		NewBoard: func(config rv.Config) (*board.Board, error) {
			if config.Modes == "" {
				config.Choices = rv.DefaultChoices()
			}
			return board.Empty(tr.board, config)
		},
	}))
	defer session.Close()
	return must(session.Run(tr.program))
}

func TestCorrectCoresPass(t *testing.T) {
	for seed := range uint64(24) {
		tr := newTrial(t, 32<<(seed%2), seed, seed%4 < 2)
		random := rand.New(rand.NewPCG(seed, 0))
		for part := range slices.Chunk(tr.records, 4) {
			random.Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] })
		}
		if result := tr.run(tr.records); result.Mismatch != nil || result.Compared != uint64(len(tr.records)) {
			t.Errorf("seed %d: %d of %d records were compared, with the mismatch %+v", seed, result.Compared, len(tr.records), result.Mismatch)
		}
	}
}

func TestEachFlippedBitIsCaught(t *testing.T) {
	const add, load, store = 0x33, 0x03, 0x23
	for name, flip := range map[string]struct {
		opcode uint32
		change func(*rvfi.Record)
	}{
		"pc_rdata": {add, func(r *rvfi.Record) { r.PC ^= 8 }}, "pc_wdata": {add, func(r *rvfi.Record) { r.Next ^= 8 }},
		"insn": {add, func(r *rvfi.Record) { r.Word ^= 1 << 12 }}, "mode": {add, func(r *rvfi.Record) { r.Mode = 1 + r.Mode%2 }},
		"trap": {add, func(r *rvfi.Record) { r.Trap = 1 }}, "rs1_rdata": {add, func(r *rvfi.Record) { r.RS1Value ^= 1 }},
		"rd_addr": {add, func(r *rvfi.Record) { r.RD ^= 1 }}, "rd_wdata": {add, func(r *rvfi.Record) { r.Result ^= 1 << 31 }},
		"load's mem_addr": {load, func(r *rvfi.Record) { r.Address ^= 16 }}, "mem_rmask": {load, func(r *rvfi.Record) { r.ReadMask = 0 }},
		"store's mem_addr": {store, func(r *rvfi.Record) { r.Address ^= 16 }}, "mem_wmask": {store, func(r *rvfi.Record) { r.WriteMask ^= 0x80 }},
		"mem_wdata": {store, func(r *rvfi.Record) { r.Stored ^= 1 }}, "stray store": {add, func(r *rvfi.Record) { r.WriteMask = 1 }},
	} {
		tr := newTrial(t, 64, 1, false)
		const after = 200 // when the registers are known
		at := after + slices.IndexFunc(tr.records[after:], func(r rvfi.Record) bool {
			return r.Word&0x7f == flip.opcode && r.Trap|r.Intr == 0 && r.RS1 != 0 && r.RS1 != r.RD && (r.RD != 0 && r.Result != 0 || flip.opcode == store)
		})
		flip.change(&tr.records[at])
		if result := tr.run(tr.records); result.Mismatch == nil || result.Compared != uint64(at) {
			t.Errorf("%s at %d: %d instructions were compared, with the mismatch %+v", name, at, result.Compared, result.Mismatch)
		}
	}
}
