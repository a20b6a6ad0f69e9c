package image

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/isa/arm64"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/shell"
	"github.com/concord-verify/concord/litmus"
)

//go:embed bundle
var templates embed.FS

// fixedFiles lists the files that every bundle has. All but the last are templates.
var fixedFiles = []string{"Makefile", "run.sh", "README", "driver.c", "tests.h", "harness.S"}

// signature stands in each of them.
const signature = "Written by concord"

const mac = "mac"

// BundleOptions says how a source bundle is built and run. Each is optional.
type BundleOptions struct {
	OS                                string
	Compiler, CompileFlags, LinkFlags string
	DeviceFolder                      string // for adb

	Variables []string // lines for the Makefile
	// One of these makes run.sh run the program elsewhere.
	QEMU, Host, Port string
	UseQEMU, UseADB  bool
}

// AddVariable adds NAME=VALUE to the Makefile. The value is in make's own syntax.
func (o *BundleOptions) AddVariable(line string) error {
	if !regexp.MustCompile(`^\w+ *[+:?]?=[^\r\n]*$`).MatchString(line) || strings.HasSuffix(line, `\`) {
		return errors.New("expected NAME=VALUE on one line")
	}
	o.Variables = append(o.Variables, line)
	return nil
}

// SetCrossRun takes none, adb, qemu[:PROGRAM] or [USER@]HOST[:PORT].
func (o *BundleOptions) SetCrossRun(text string) error {
	o.QEMU, o.Host, o.Port, o.UseQEMU, o.UseADB = "", "", "", false, text == "adb"
	switch first, rest, _ := strings.Cut(text, ":"); {
	case text == "none" || o.UseADB:
	case first == "qemu":
		o.UseQEMU, o.QEMU = true, rest
	case regexp.MustCompile(`^(\w[\w.-]*@)?\w[\w.-]*(:\d+)?$`).MatchString(text):
		o.Host, o.Port = first, rest
	default:
		return errors.New("expected none, adb, qemu[:PROGRAM] or [USER@]HOST[:PORT]")
	}
	return nil
}

// Check says why the operating system cannot run a test.
func (o *BundleOptions) Check(module *harness.Module) error {
	switch arch := module.Program.Test.Arch; {
	case o.OS != mac:
	case arch == litmus.RISCV:
		return errors.New("macOS does not run on RISC-V")
	case arch == litmus.AArch64 && slices.Contains(module.Registers, arm64.Platform):
		return errors.New("macOS may clear X18 at any time, and the test uses it")
	case arch == litmus.X86 && module.HasAddresses:
		return errors.New("the test holds addresses in 32 bits, and macOS has no memory that low")
	}
	return nil
}

// A bundle is the Export that is built with make and a C compiler.
type bundle struct {
	fileSet
	BundleOptions
	Tests []string // the paths of their sources, without the ending
}

func (b *bundle) Add(module *harness.Module) error {
	name := module.Program.Test.Name
	name = strings.NewReplacer("/", "_", "[", "_", "]", "_", ":", "_").Replace(name[:min(len(name), 100)])
	number := len(b.Tests)
	b.Tests = append(b.Tests, fmt.Sprintf("tests/%04d-%s", number, name))
	return b.fileSet.Add(b.Tests[number]+".S", source(module.Machine, fmt.Sprint("concord_test_", number), module.Unit), 0o644)
}

// source returns an assembler file that defines one symbol, at the start of a unit.
func source(m *port.Machine, symbol string, unit *asm.Unit) string {
	options := ""
	if m == port.RV64 {
		options = "\t.option norvc\n\t.option norelax\n"
	}
	return fmt.Sprintf(`/* %s. */
#ifdef __ELF__
	.section .note.GNU-stack,"",%%progbits
#endif
	.text
%s	.p2align 6
	.globl %s
%[3]s:
%s	.byte 0 /* Mach-O takes no label at the very end of a section */
`, signature, options, symbol, unit.Source())
}

func (b *bundle) Finish(m *port.Machine, config harness.Config, trailer func(harness.Printer)) error {
	runtime := harness.Standalone(m, libc{}, config, trailer)
	if _, err := runtime.Assemble(); err != nil {
		return err
	}
	if err := b.fileSet.Add("harness.S", source(m, "concord_main", runtime), 0o644); err != nil {
		return err
	}

	b.QEMU, b.DeviceFolder = cmp.Or(b.QEMU, "qemu-"+m.Name), cmp.Or(b.DeviceFolder, "/data/local/tmp")
	files, err := template.New("").Funcs(template.FuncMap{
		"quote": shell.Quote, "words": makeWords, "signature": func() string { return signature },
		"heapSize": func() int { return harness.HeapSize }, "maxCores": func() int { return harness.MaxCores },
		"signalled": func() int { return harness.Signalled },
	}).ParseFS(templates, "bundle/*")
	if err != nil {
		return err
	}
	for _, name := range fixedFiles[:len(fixedFiles)-1] {
		var text strings.Builder
		if err := files.ExecuteTemplate(&text, name+".in", b); err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if name == "run.sh" {
			mode = 0o755
		}
		if err := b.fileSet.Add(name, text.String(), mode); err != nil {
			return err
		}
	}
	return b.fileSet.Finish()
}

// makeWords returns the words of text as the value of a make variable that
// gives a command just those words.
func makeWords(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		// Make halves the backslashes before an escaped #.
		words[i] = regexp.MustCompile(`(\\*)#`).ReplaceAllString(strings.ReplaceAll(shell.Quote(word), "$", "$$"), `$1$1\#`)
	}
	return strings.Join(words, " ")
}
