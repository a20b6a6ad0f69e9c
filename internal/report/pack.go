package report

import (
	"bytes"
	"compress/gzip"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// packSize is about how much JSON the page unpacks to show one entry.
const packSize = 1 << 20

// A packer compresses the sections of entries, a line for each, on all cores.
type packer struct {
	packs   []*pack
	open    []byte // the lines that are in no pack yet
	lines   int
	packed  int // of the lines
	workers errgroup.Group
}

// A pack holds the lines from one on.
type pack struct {
	first int
	data  []byte
}

func (p *packer) add(line []byte) {
	if line == nil {
		line = []byte("[]\n")
	}
	p.lines++
	if p.open = append(p.open, line...); len(p.open) >= packSize {
		p.seal()
	}
}

func (p *packer) seal() {
	if p.packs == nil {
		p.workers.SetLimit(runtime.GOMAXPROCS(0))
	}
	sealed, text := &pack{first: p.packed}, p.open
	p.packs, p.packed, p.open = append(p.packs, sealed), p.lines, nil
	p.workers.Go(func() error {
		sealed.data = compress(text)
		return nil
	})
}

// finish returns the packs of all lines.
func (p *packer) finish() []*pack {
	if p.open != nil {
		p.seal()
	}
	_ = p.workers.Wait() // no worker fails
	return p.packs
}

// compress uses gzip, which browsers can undo by themselves.
func compress(text []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Write(text) // a buffer takes all
	w.Close()
	return packed.Bytes()
}
