package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/cli"
	"github.com/concord-verify/concord/internal/outfile"
)

func (b *build) addDocuments() error {
	files := map[string][]byte{"concord.1": []byte(manPage(cli.Tree(), b.version))}
	for shell, script := range cli.CompletionScripts {
		files["completion/concord."+shell] = []byte(script)
	}
	for _, name := range []string{"README.md", "CHANGELOG.md", "LICENSE"} {
		var err error
		if files[name], err = os.ReadFile(filepath.Join(b.root, name)); err != nil {
			return err
		}
	}
	err := errors.Join(os.Mkdir(filepath.Join(b.stage, "completion"), 0o777), os.CopyFS(filepath.Join(b.stage, "docs"), os.DirFS(filepath.Join(b.root, "docs"))))
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(b.stage, name), data, 0o666))
	}
	return err
}

// archive packs the stage under one folder: as a .zip for Windows, or else as a .tar.gz.
func (b *build) archive() (path string, err error) {
	name := fmt.Sprintf("concord-%s-%s-%s", b.version, b.os, b.arch)
	if b.os == "windows" {
		path = filepath.Join(b.out, name+".zip")
		var data bytes.Buffer
		zipper := zip.NewWriter(&data)
		err = b.eachFile(func(file, text string, _ fs.FileMode) error {
			w, err := zipper.CreateHeader(&zip.FileHeader{Name: name + "/" + file, Method: zip.Deflate, Modified: time.Now()})
			if err == nil {
				_, err = w.Write([]byte(text))
			}
			return err
		})
		if err = errors.Join(err, zipper.Close()); err != nil {
			return "", err
		}
		return path, os.WriteFile(path, data.Bytes(), 0o666)
	}
	path = filepath.Join(b.out, name+".tar.gz")
	tar, err := outfile.NewArchive(path)
	if err != nil {
		return "", err
	}
	defer tar.Discard()
	if err := b.eachFile(func(file, text string, mode fs.FileMode) error { return tar.Add(name+"/"+file, text, mode) }); err != nil {
		return "", err
	}
	return path, tar.Finish()
}

func (b *build) eachFile(add func(name, text string, mode fs.FileMode) error) error {
	return fs.WalkDir(os.DirFS(b.stage), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(b.stage, name))
		if err != nil {
			return err
		}
		if name == b.program() {
			return add(name, string(data), 0o755)
		}
		return add(name, string(data), 0o644)
	})
}

// deb has nfpm pack the stage, by nfpm.yaml.
func (b *build) deb() (path string, err error) {
	page, err := os.ReadFile(filepath.Join(b.stage, "concord.1"))
	if err != nil {
		return "", err
	}
	var zipped bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&zipped, gzip.BestCompression)
	_, err = zipper.Write(page)
	if err = errors.Join(err, zipper.Close(), os.WriteFile(filepath.Join(b.stage, "concord.1.gz"), zipped.Bytes(), 0o666)); err != nil {
		return "", err
	}
	// To Debian, a version with a tilde comes before the one without.
	version := strings.ReplaceAll(strings.Replace(b.version, "-", "~", 1), "-", ".")
	path = filepath.Join(b.out, fmt.Sprintf("concord_%s_%s.deb", version, b.arch))
	cmd := exec.Command("go", "tool", "nfpm", "package", "--config", "../nfpm.yaml", "--target", path)
	cmd.Dir, cmd.Env = filepath.Join(b.root, "packaging", "tools"), append(os.Environ(), "STAGE="+b.stage, "VERSION="+version, "ARCH="+b.arch)
	return path, run(cmd)
}
