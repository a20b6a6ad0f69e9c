// Packaging builds concord's archives and Debian packages from the checkout that it is run in:
//
//	go run ./packaging [-o FOLDER] [OS/ARCH...]
//
// The version is the one that Go derives from the commit and its tags.
package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var platforms = []string{"linux/amd64", "linux/arm64", "linux/riscv64", "darwin/amd64", "darwin/arm64", "windows/amd64"}

func main() {
	log.SetFlags(0)
	out := flag.String("o", "dist", "the folder for the packages")
	flag.Parse()
	if err := release(*out, flag.Args()); err != nil {
		log.Fatal("packaging: ", err)
	}
}

// release writes the packages of some platforms, or else of all, and their checksums.
func release(out string, chosen []string) error {
	if len(chosen) == 0 {
		chosen = platforms
	}
	if i := slices.IndexFunc(chosen, func(p string) bool { return !slices.Contains(platforms, p) }); i >= 0 {
		return fmt.Errorf("unknown platform %q; there are %s", chosen[i], strings.Join(platforms, ", "))
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	if out, err = filepath.Abs(out); err != nil {
		return err
	}
	var sums strings.Builder
	for _, platform := range chosen {
		b := &build{root: filepath.Dir(strings.TrimSpace(string(module))), out: out}
		b.os, b.arch, _ = strings.Cut(platform, "/")
		paths, err := b.pack()
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), filepath.Base(path))
			fmt.Println(path)
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o666)
}

// A build makes the packages of one platform.
type build struct {
	os, arch  string
	root, out string
	stage     string // holds the files, as an archive lays them out
	version   string
}

func (b *build) pack() (paths []string, err error) {
	if b.stage, err = os.MkdirTemp("", "concord-packaging"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(b.stage)
	if err := b.compile(); err != nil {
		return nil, err
	}
	if err := b.addDocuments(); err != nil {
		return nil, err
	}
	archive, err := b.archive()
	if err != nil || b.os != "linux" {
		return []string{archive}, err
	}
	deb, err := b.deb()
	return []string{archive, deb}, err
}

func (b *build) program() string {
	if b.os == "windows" {
		return "concord.exe"
	}
	return "concord"
}

func (b *build) compile() error {
	path := filepath.Join(b.stage, b.program())
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", path, "./cmd/concord")
	cmd.Dir, cmd.Env = b.root, append(os.Environ(), "CGO_ENABLED=0", "GOOS="+b.os, "GOARCH="+b.arch)
	if err := run(cmd); err != nil {
		return err
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return err
	}
	var isKnown bool
	if b.version, isKnown = strings.CutPrefix(info.Main.Version, "v"); !isKnown {
		return errors.New("the version comes from git, so packages are built in a clone")
	}
	return nil
}

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
