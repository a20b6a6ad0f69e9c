package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/concord-verify/concord/internal/hunt/gen"
	"github.com/concord-verify/concord/internal/hunt/mcversi"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/litmus"
)

// simulator measures memory operations a second, with eight simulated cores
// on one real one. The tests are McVerSi's: on 1 KiB most accesses miss to
// another core, and on 8 KiB nearly all go to memory and evict a line.
func (b *bench) simulator() error {
	for _, kibibytes := range []int{1, 8} {
		setting := gen.Setting{Arch: litmus.X86_64, Traits: script.Traits{Cores: 8, Span: racy.MaxAddress}}
		test := mcversi.NewRandom(setting, kibibytes).Propose(rand.New(rand.NewPCG(1, uint64(kibibytes))), 1)[0].Test
		test.Scene = script.Scene{} // as run draws them
		program, err := test.Program()
		if err != nil {
			return err
		}
		file := filepath.Join(b.dir, "random.litmus")
		if err := os.WriteFile(file, program.Test.Append(nil), 0o666); err != nil {
			return err
		}
		for _, p := range protocol.Protocols {
			m, err := median(3, "taskset", "-c", "0", b.concord, "run", "-json", "-model", "none", "-target", "sim:"+p.Name, "-s", "3000", "-r", "1", "-seed", "1", file)
			if err != nil {
				return err
			}
			var record struct{ Operations, Seconds float64 }
			if err := json.NewDecoder(strings.NewReader(m.output)).Decode(&record); err != nil {
				return err
			}
			b.atLeast(fmt.Sprintf("%s, 1,000 random operations on %d KiB", p.Name, kibibytes), record.Operations/record.Seconds/1e6, 2, " M/s")
		}
	}
	return nil
}
