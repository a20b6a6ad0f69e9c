package main

import (
	"os"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/cli"
	"github.com/concord-verify/concord/internal/tracegen"
	"github.com/concord-verify/concord/trace"
)

// jobs holds a little of each job whose time is spent in Go. `> FILE` keeps the output.
const jobs = `gen suite -arch X86_64 -o x86
gen suite -arch AArch64 -o arm
gen suite -arch RISCV -o riscv
model x86 > x86.model
model arm > arm.model
model riscv > riscv.model
run -s 10 -r 1 -target sim:mesi x86 > x86.log
compare x86.log x86.model
merge x86.log x86.log x86.log x86.log
report x86.log -o report.html
check TSO TSO.axe
check POW POW.axe
check TSO TSO-was.axe
check Armv8 Armv8-was.axe
hunt -target sim:mesi -seed 1 -cycles 20M
hunt -target sim:tsocc -seed 1 -cycles 20M -generator mcversi
fuzz -ref builtin -seed 1 -time 1s
`

// BenchmarkJobs is the workload of default.pgo, the profile that guides the compiler:
//
//	go test ./cmd/concord -bench Jobs -benchtime 3x -cpuprofile cmd/concord/default.pgo -o /dev/null
func BenchmarkJobs(b *testing.B) {
	b.Chdir(b.TempDir())
	for name, config := range map[string]tracegen.Config{
		"TSO.axe":       {Model: trace.TSO},
		"POW.axe":       {Model: trace.POW},
		"TSO-was.axe":   {Model: trace.TSO, Coherence: true},
		"Armv8-was.axe": {Model: trace.Armv8, Coherence: true, Annotated: true},
	} {
		config.Ops, config.Threads, config.Addresses, config.Fences, config.Atomics = 1_000_000, 8, 32, 3, 3
		if err := os.WriteFile(name, []byte(tracegen.New(config).String()), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		for job := range strings.Lines(jobs) {
			perform(b, strings.TrimSpace(job))
		}
	}
}

func perform(b *testing.B, job string) {
	command, output, isKept := strings.Cut(job, " > ")
	if !isKept {
		output = os.DevNull
	}
	file, err := os.Create(output)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = file
	if status := cli.Main(strings.Fields("concord " + command)); status != cli.Fine {
		b.Fatalf("%s: the status is %d", job, status)
	}
}
