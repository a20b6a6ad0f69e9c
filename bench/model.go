package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// onOneCore runs f with this process, and so all that it starts, on one CPU.
func onOneCore(f func() error) error {
	pid := fmt.Sprint(os.Getpid())
	before, err := measure("taskset", "-cp", pid)
	if err != nil {
		return err
	}
	_, all, _ := strings.Cut(strings.TrimSpace(before.output), ": ")
	if _, err = measure("taskset", "-acp", all[strings.LastIndexAny(all, ",-")+1:], pid); err != nil {
		return err
	}
	err = f()
	_, restored := measure("taskset", "-acp", all, pid)
	return errors.Join(err, restored)
}

// besideHerd times herd7 on some files, and concord with its own models and with herd7's.
func (b *bench) besideHerd(what string, target float64, files ...string) error {
	return onOneCore(func() error {
		library, err := measure("herd7", "-libdir")
		if err != nil {
			return err
		}
		theirs, err := measure(append([]string{"herd7"}, files...)...)
		if err != nil {
			return err
		}
		for _, models := range [][]string{{"built-in models"}, {"herd7's models", "-I", strings.TrimSpace(library.output)}} {
			ours, err := median(21, slices.Concat([]string{b.concord, "model"}, models[1:], files)...)
			if err != nil {
				return err
			}
			if !slices.Equal(observations(ours), observations(theirs)) {
				return fmt.Errorf("%s: with %s, the counts are not herd7's", what, models[0])
			}
			b.faster(what+", "+models[0], "herd7", [2]time.Duration{ours.wall, theirs.wall}, target)
		}
		return nil
	})
}

func observations(m measurement) []string {
	return slices.DeleteFunc(strings.Split(m.output, "\n"), func(line string) bool { return !strings.HasPrefix(line, "Observation ") })
}

// modelSuites takes a generated suite of each architecture.
func (b *bench) modelSuites() error {
	const common = " -safe Rfe,Fre,Coe,Pod**,"
	for _, flags := range []string{
		"X86 -size 8" + common + "MFenced**",
		"X86_64 -size 8" + common + "MFenced**,Rfi",
		"RISCV -size 6 -nprocs 3" + common + "Fence.rw.rwd**,DpAddrdR,DpDatadW,DpCtrldW",
		"AArch64 -size 6 -nprocs 3" + common + "DMB.SYd**,DpAddrdR,DpDatadW,DpCtrldW",
	} {
		words := strings.Fields(flags)
		folder, err := os.MkdirTemp(b.dir, "suite")
		if err != nil {
			return err
		}
		if _, err := measure(append([]string{"diy7", "-o", folder, "-name", "T", "-arch"}, words...)...); err != nil {
			return err
		}
		files, _ := filepath.Glob(filepath.Join(folder, "*.litmus"))
		if err := b.besideHerd(fmt.Sprintf("%s, %d tests", words[0], len(files)), 30, files...); err != nil {
			return err
		}
	}
	return nil
}

// modelReference takes the folders of the reference data that have the most work.
func (b *bench) modelReference() error {
	for _, folder := range []string{"x86_64/four-threads", "riscv/SAFE", "riscv/RELAX", "aarch64/generated", "aarch64/catalogue"} {
		tests, err := b.unpack(folder)
		if err != nil {
			return err
		}
		if err := b.besideHerd(fmt.Sprintf("%s, %d tests", folder, len(tests)), 30, paths(tests)...); err != nil {
			return err
		}
	}
	return nil
}

// A family is a test whose threads are all alike. In its text, # stands for
// the number of a thread, and @ for that of the next.
type family struct {
	name, arch string
	threads    int
	init, read string
	code       []string
}

var largeTests = []family{
	{"exchanges", "X86_64", 5, "#:rax=1#;", "rax", []string{"xchgl %eax,(x)"}},
	{"exchanges", "RISCV", 5, "#:x5=1#; #:x6=x;", "x7", []string{"amoswap.w x7,x5,(x6)"}},
	{"exchanges", "AArch64", 4, "#:X0=1#; #:X1=x;", "X2", []string{"SWP W0,W2,[X1]"}},
	{"ring", "X86_64", 10, "", "rax", []string{"movl $1,(v#)", "mfence", "movl (v@),%eax"}},
	{"ring", "RISCV", 10, "#:x5=1; #:x6=v#; #:x8=v@;", "x7", []string{"sw x5,0(x6)", "fence rw,rw", "lw x7,0(x8)"}},
	{"ring", "AArch64", 10, "#:X0=1; #:X1=v#; #:X3=v@;", "X2", []string{"STR W0,[X1]", "DMB SY", "LDR W2,[X3]"}},
}

func (f family) String() string {
	each := func(text, between string) string {
		parts := make([]string, f.threads)
		for i := range parts {
			parts[i] = strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint((i+1)%f.threads)).Replace(text)
		}
		return strings.Join(parts, between)
	}
	text := fmt.Sprintf("%s %s\n{ %s }\n", f.arch, f.name, each(f.init, " "))
	for _, row := range append([]string{"P#"}, f.code...) {
		text += each(row, " | ") + " ;\n"
	}
	return text + "exists (" + each("#:"+f.read+"=0", ` /\ `) + ")\n"
}

func (b *bench) modelLarge() error {
	for _, f := range largeTests {
		path := filepath.Join(b.dir, "large.litmus")
		if err := os.WriteFile(path, []byte(f.String()), 0o666); err != nil {
			return err
		}
		if err := b.besideHerd(fmt.Sprintf("%s, %s, %d threads", f.arch, f.name, f.threads), 100, path); err != nil {
			return err
		}
	}
	return nil
}

// modelHard takes the tests that herd7 does not finish.
func (b *bench) modelHard() error {
	tests, err := b.unpack("riscv/hard")
	if err != nil {
		return err
	}
	var slowest time.Duration
	err = onOneCore(func() error {
		for _, test := range tests {
			m, err := median(5, b.concord, "model", test.Path)
			if slowest = max(slowest, m.wall); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	b.atMost(fmt.Sprintf("the slowest of %d tests", len(tests)), slowest.Seconds()*1000, 1000, " ms")
	more, err := b.unpack("riscv/SAFE")
	if err != nil {
		return err
	}
	megabytes, err := b.peakMegabytes(slices.Concat([]string{b.concord, "model"}, paths(tests), paths(more))...)
	b.atMost("memory for those and riscv/SAFE", megabytes, 200, " MB")
	return err
}

// modelTenfold takes a suite of ten times the usual size, of which herd7 gets a sample.
func (b *bench) modelTenfold() error {
	folder, log := filepath.Join(b.dir, "tenfold"), filepath.Join(b.dir, "tenfold.log")
	const edges = "Rfe,Fre,Coe,Pod**,Pos**,DMB.SYd**,DMB.LDdR*,DMB.STdWW,DpAddrd*,DpDatadW,DpCtrld*,Rfi,Amo.Swp"
	if _, err := measure(b.concord, "gen", "all", "-arch", "AArch64", "-size", "6", "-safe", edges, "-o", folder); err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*.litmus"))
	sample := []string{"herd7"}
	for some := range slices.Chunk(files, 50) {
		sample = append(sample, some[0])
	}
	err := onOneCore(func() error {
		theirs, err := measure(sample...)
		if err != nil {
			return err
		}
		ours, err := median(3, b.concord, "model", folder)
		if err != nil {
			return err
		}
		whole := theirs.wall * time.Duration(len(files)) / time.Duration(len(sample)-1)
		b.faster(fmt.Sprintf("AArch64, %d tests", len(files)), "herd7 (from one in 50)", [2]time.Duration{ours.wall, whole}, 30)
		return os.WriteFile(log, []byte(ours.output), 0o666)
	})
	if err != nil {
		return err
	}
	megabytes, err := b.peakMegabytes(b.concord, "compare", log, folder)
	b.atMost("memory to compare their log with them", megabytes, 200, " MB")
	return err
}

// modelJudging runs a suite with and without its model. The runs are a
// hundredth of the default, so that the model's share shows.
func (b *bench) modelJudging() error {
	folder := filepath.Join(b.dir, "judged")
	arch := map[string]string{"amd64": "X86_64", "arm64": "AArch64", "riscv64": "RISCV"}[runtime.GOARCH]
	if _, err := measure(b.concord, "gen", "suite", "-arch", arch, "-nprocs", "2", "-o", folder); err != nil {
		return err
	}
	with := func(flags ...string) func() ([]string, error) {
		return func() ([]string, error) {
			return slices.Concat([]string{b.concord, "run", "-s", "1000", folder}, flags), nil
		}
	}
	medians, err := sideBySide(5, with(), with("-model", "none"))
	if err != nil {
		return err
	}
	what := fmt.Sprintf("judged %.2f s, unjudged %.2f s", medians[0].Seconds(), medians[1].Seconds())
	b.atMost(what, 100*(medians[0].Seconds()/medians[1].Seconds()-1), 10, "% more")
	return nil
}
