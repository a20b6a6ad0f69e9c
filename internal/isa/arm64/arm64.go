// Package arm64 is the AArch64 instruction table.
package arm64

import (
	"slices"
	"strconv"

	"github.com/concord-verify/concord/internal/isa"
)

// Registers with a fixed role. ZR and SP are both encoded as 31.
const (
	Platform uint8 = 18 // macOS keeps it for itself
	LR       uint8 = 30
	ZR       uint8 = 31
	SP       uint8 = 32
)

// Extensions that a CPU may lack.
const (
	LSE    isa.Extension = "FEAT_LSE"
	LOR    isa.Extension = "FEAT_LOR"
	LRCPC  isa.Extension = "FEAT_LRCPC"
	LRCPC2 isa.Extension = "FEAT_LRCPC2"
	LRCPC3 isa.Extension = "FEAT_LRCPC3"
	LSCP   isa.Extension = "FEAT_LSCP"
	CSSC   isa.Extension = "FEAT_CSSC"
)

// Set is A64 as AArch64 litmus tests write it.
type Set struct{}

// Table implements isa.Set.
func (Set) Table() *isa.Table { return table() }

// Registers implements isa.Set.
func (Set) Registers() *isa.RegisterFile { return registers }

var registers = func() *isa.RegisterFile {
	f := &isa.RegisterFile{Size: 8, Zero: ZR, Aliases: map[string]uint8{"lr": LR, "fp": 29}}
	var general []uint8
	for num := range ZR {
		f.Names = append(f.Names, "X"+strconv.Itoa(int(num)))
		general = append(general, num)
	}
	f.Names = append(f.Names, "XZR", "SP")
	f.Order = slices.Concat([]uint8{SP, ZR}, general)
	f.Free = slices.Concat(general[:Platform], general[Platform+1:LR])
	return f
}()

// X returns the operand for the whole of register num.
func X(num uint8) isa.Operand { return isa.R(num, 8) }

// conditions names the condition codes by their encoding. The opposite of
// each differs from it in the lowest bit.
var conditions = []string{"EQ", "NE", "CS", "CC", "MI", "PL", "VS", "VC", "HI", "LS", "GE", "LT", "GT", "LE", "AL", "NV"}

// conditionAliases holds the other names of conditions.
var conditionAliases = map[string]string{"HS": "CS", "LO": "CC"}
