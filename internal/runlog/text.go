package runlog

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/internal/textfile"
)

// Text returns the block with the numbers of a result.
func (b Block) Text(result *target.Result) string {
	p := &printer{block: b, result: result.Result}
	b.print(p, slices.Concat(b.rulingLines(result), b.deviceLines(result), b.auditLines(result), b.insideLines(result)))
	return p.String()
}

// setting returns the flags that repeat a result.
func (b Block) setting(result *target.Result) string {
	p := &printer{block: b, result: result.Result}
	b.printSetting(p)
	return p.String()
}

// Text returns the trailer for a run on this machine.
func (t Trailer) Text(config harness.Config) string {
	p := &printer{config: config, result: new(harness.Result)}
	t.Print(p)
	return p.String()
}

// A printer is the harness.Printer that has the numbers at hand.
type printer struct {
	strings.Builder
	block   Block
	config  harness.Config
	result  *harness.Result
	outcome harness.Outcome
}

func (p *printer) value(q harness.Quantity) uint64 {
	switch q {
	case harness.States:
		return uint64(len(p.result.Outcomes))
	case harness.Marked:
		return p.result.Marked
	case harness.Unmarked:
		return p.result.Unmarked
	case harness.Filtered:
		return p.result.Filtered
	case harness.Cores:
		return uint64(p.result.Cores)
	case harness.Crowded:
		return arith.Bit[uint64](p.result.Crowded)
	case harness.Size:
		return uint64(p.config.Size)
	case harness.Repeats:
		return uint64(p.config.Repeats)
	case harness.Avail:
		if p.config.Avail == harness.NoAvail {
			return 1
		}
		return uint64(p.config.Avail)
	case harness.LineCount:
		return p.outcome.Count
	case harness.LineHit:
		return arith.Bit[uint64](p.outcome.Hit)
	}
	return uint64(p.result.Best[q])
}

func (p *printer) Text(text string) { p.WriteString(text) }

func (p *printer) Number(q harness.Quantity, width int) { fmt.Fprintf(p, "%-*d", width, p.value(q)) }

func (p *printer) Seconds(decimals int) {
	p.Text(strconv.FormatFloat(p.result.Elapsed.Seconds(), 'f', decimals, 64))
}

func (p *printer) If(q harness.Quantity, value int, then, otherwise func()) {
	if p.value(q) != uint64(value) {
		then = otherwise
	}
	if then != nil {
		then()
	}
}

func (p *printer) Outcomes(body func()) {
	for _, p.outcome = range p.result.Outcomes {
		body()
	}
}

func (p *printer) Cell(index int) {
	p.Text(p.outcome.State[index].Format(p.block.Program.Cells[index].Type, p.block.Hex))
}

// Machine prints the host's name, and what Linux says of its first processor.
func (p *printer) Machine() {
	name, _ := os.Hostname()
	p.Text(name)
	info, _ := textfile.Read("/proc/cpuinfo")
	first, _, _ := strings.Cut(info, "\n\n")
	if first != "" {
		p.Text("\n" + first)
	}
}
