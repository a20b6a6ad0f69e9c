package litmus

import (
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// Hash returns the digest by which logs tell tests of one name apart. It is
// that of herdtools7 7.58: the value of a Hash line if the test has one, and
// otherwise a digest of its initial state, code and observed locations.
func (t *Test) Hash() string {
	if i := slices.IndexFunc(t.Meta, func(m Meta) bool { return m.Key == "Hash" }); i >= 0 {
		return t.Meta[i].Value
	}
	digests, text := make([]byte, 0, 4*md5.Size), make([]byte, 0, 1024)
	add := func(part []byte) {
		sum := md5.Sum(part)
		digests = append(digests, sum[:]...)
	}
	if info := t.hashedMeta(text); len(info) > 0 {
		add(info)
	}
	add(t.hashedInit(text))
	add(t.hashedCode(text))
	add(t.hashedLocations(text))
	sum := md5.Sum(digests)
	return hex.EncodeToString(sum[:])
}

func (t *Test) hashedMeta(text []byte) []byte {
	var hashed []Meta
	for _, m := range t.Meta {
		if strings.EqualFold(m.Key, "MemoryType") || strings.EqualFold(m.Key, "MT") || strings.EqualFold(m.Key, "CacheType") {
			hashed = append(hashed, m)
		}
	}
	slices.SortFunc(hashed, func(a, b Meta) int { return cmp.Compare(b.Key, a.Key) })
	for _, m := range hashed {
		text = appendAll(text, strings.ToLower(m.Key), "=", m.Value)
	}
	return text
}

// A hashedRef is a location as the hash sorts and spells it.
type hashedRef struct {
	kind          LocationKind
	thread, index int
	name          string
}

func (t *Test) hashedRef(r Ref) hashedRef {
	switch {
	case r.Kind == Register:
		return hashedRef{kind: Register, thread: r.Thread, name: r.registerName(t.Arch)}
	case r.Kind == Symbolic && r.Thread != AnyThread:
		return hashedRef{kind: Register, thread: r.Thread, name: r.Name}
	}
	return hashedRef{kind: r.Kind, index: r.Index, name: r.Name}
}

func (a hashedRef) compare(b hashedRef) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.thread, b.thread),
		cmp.Compare(a.name, b.name), cmp.Compare(a.index, b.index))
}

func (a hashedRef) append(text []byte) []byte {
	if a.kind == Register {
		text = append(strconv.AppendInt(text, int64(a.thread), 10), ':')
	}
	if text = append(text, a.name...); a.kind == Element {
		return appendIndex(text, a.index)
	}
	return text
}

// A hashedItem is a location, with its item if that is of the initial state.
type hashedItem struct {
	ref  hashedRef
	init *Init
}

// appendSorted lists the first item of each location, in the order of locations.
func appendSorted(text []byte, items []hashedItem) []byte {
	slices.SortStableFunc(items, func(a, b hashedItem) int { return a.ref.compare(b.ref) })
	for i, item := range slices.CompactFunc(items, func(a, b hashedItem) bool { return a.ref == b.ref }) {
		if i > 0 {
			text = append(text, "; "...)
		}
		text = item.append(text)
	}
	return text
}

func (h hashedItem) append(text []byte) []byte {
	item := h.init
	if item == nil {
		return h.ref.append(text)
	}
	switch text = h.ref.append(append(text, item.Type.prefix()...)); {
	case item.Length > 0:
		return appendIndex(text, item.Length)
	case len(item.Values) == 0:
		return append(text, "=0"...)
	case item.Values[0].Kind == Number:
		return item.Values[0].append(append(text, '='))
	case item.Values[0].Kind == CodeAddress:
		return appendAll(text, "=", strconv.Itoa(item.Values[0].Thread), ":", item.Values[0].Name)
	}
	return item.Values[0].Value.append(append(text, '='), asWritten, false)
}

func (t *Test) hashedInit(text []byte) []byte {
	items := make([]hashedItem, 0, 16)
	for i := range t.Init {
		items = append(items, hashedItem{t.hashedRef(t.Init[i].Ref), &t.Init[i]})
	}
	return appendSorted(text, items)
}

func (t *Test) hashedLocations(text []byte) []byte {
	items := make([]hashedItem, 0, 8)
	for ref := range t.shownRefs() {
		items = append(items, hashedItem{ref: t.hashedRef(*ref)})
	}
	return appendSorted(text, items)
}

func (t *Test) hashedCode(text []byte) []byte {
	threads := t.Threads
	if slices.ContainsFunc(threads, Thread.HasLabels) {
		threads = renumberLabels(threads)
	}
	return t.appendCode(text, threads, isa.Hash)
}

// renumberLabels returns a copy whose labels are L00, L01 and so on.
func renumberLabels(threads []Thread) []Thread {
	threads = cloneThreads(threads)
	var labels []*string
	for _, thread := range threads {
		for i, step := range thread {
			if step.IsLabel() {
				labels = append(labels, &thread[i].Label)
			} else if to := step.Instr.Find(isa.Target); to != nil && to.Name != "" {
				labels = append(labels, &to.Name)
			}
		}
	}
	slices.SortFunc(labels, func(a, b *string) int { return cmp.Compare(*a, *b) })
	number, previous := -1, ""
	for _, label := range labels {
		if *label != previous {
			number, previous = number+1, *label
		}
		*label = fmt.Sprintf("L%02d", number)
	}
	return threads
}

// cloneThreads returns a copy in which labels and operands can be changed.
func cloneThreads(threads []Thread) []Thread {
	clones := make([]Thread, len(threads))
	for i, thread := range threads {
		clones[i] = slices.Clone(thread)
		for j := range thread {
			clones[i][j].Instr = thread[j].Instr.Clone()
		}
	}
	return clones
}
