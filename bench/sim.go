package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/internal/uarch/soak"
)

// simulator measures memory operations a second, with eight simulated cores
// on one real one. The tests are McVerSi's: on 1 KiB most accesses miss to
// another core, and on 8 KiB nearly all go to memory and evict a line.
func (b *bench) simulator() error {
	for _, kibibytes := range []int{1, 8} {
		text, _ := soak.McVerSi(kibibytes).Test(rand.New(rand.NewPCG(1, uint64(kibibytes))))
		file := filepath.Join(b.dir, "random.litmus")
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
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
