package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/runlog"
)

// report measures the making of a page of many tests on three devices. The
// results are real ones of generated tests, repeated under new names.
func (b *bench) report() error {
	tests := filepath.Join(b.dir, "report-tests")
	if err := os.Mkdir(tests, 0o777); err != nil {
		return err
	}
	if _, err := measure(b.concord, "gen", "all", "-arch", "X86_64", "-size", "7", "-safe", "Rfe,Fre,Coe,Pod**,MFenced**,Rfi", "-o", tests); err != nil {
		return err
	}
	var outputs []string
	for _, flags := range []string{"-s 1000", "-s 100 -target sim:mesi", "-s 100 -target sim:tsocc"} {
		m, err := measure(append([]string{b.concord, "run", "-json", "-r", "1", tests}, strings.Fields(flags)...)...)
		if err != nil {
			return err
		}
		outputs = append(outputs, m.output)
	}

	page := filepath.Join(b.dir, "report.html")
	for _, count := range []int{10_000, 100_000} {
		command := []string{b.concord, "report", "-o", page}
		for i, output := range outputs {
			command = append(command, filepath.Join(b.dir, fmt.Sprint("results-", i, ".jsonl")))
			defer os.Remove(command[len(command)-1]) // they take over a gigabyte
			if err := repeatResults(command[len(command)-1], output, count); err != nil {
				return err
			}
		}
		start := time.Now()
		megabytes, err := b.peakMegabytes(command...)
		took := time.Since(start)
		info, missing := os.Stat(page)
		if err = errors.Join(err, missing); err != nil {
			return err
		}
		what, scale := fmt.Sprintf("%d tests on %d devices", count, len(outputs)), float64(count)/10_000
		b.atMost(what+", time", took.Seconds(), 2*scale, " s")
		b.atMost(what+", page", float64(info.Size())/1e6, 6*scale, " MB")
		b.atMost(what+", memory", megabytes, 100+40*scale, " MB")
	}
	return nil
}

// repeatResults writes the output of run as if it had so many tests.
func repeatResults(path, output string, count int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	lines, w := strings.Split(strings.TrimSpace(output), "\n"), bufio.NewWriter(file)
	records, ending := lines[:len(lines)-1], runlog.Ending{}
	for i := range count {
		fmt.Fprintln(w, strings.Replace(records[i%len(records)], `"name":"`, fmt.Sprintf(`"name":"%d.`, i/len(records)), 1))
	}
	err = json.Unmarshal([]byte(lines[len(records)]), &ending)
	ending.Summary.Ran = count
	return errors.Join(err, json.NewEncoder(w).Encode(ending), w.Flush(), file.Close())
}
