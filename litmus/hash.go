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
	var parts string
	if info := t.hashedMeta(); info != "" {
		parts = digest(info)
	}
	parts += digest(t.hashedInit()) + digest(t.hashedCode()) + digest(t.hashedLocations())
	return hex.EncodeToString([]byte(digest(parts)))
}

func digest(text string) string {
	sum := md5.Sum([]byte(text))
	return string(sum[:])
}

func (t *Test) hashedMeta() string {
	var hashed []Meta
	for _, m := range t.Meta {
		if strings.EqualFold(m.Key, "MemoryType") || strings.EqualFold(m.Key, "MT") || strings.EqualFold(m.Key, "CacheType") {
			hashed = append(hashed, m)
		}
	}
	slices.SortFunc(hashed, func(a, b Meta) int { return cmp.Compare(b.Key, a.Key) })
	var text string
	for _, m := range hashed {
		text += strings.ToLower(m.Key) + "=" + m.Value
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

func (a hashedRef) String() string {
	switch a.kind {
	case Register:
		return strconv.Itoa(a.thread) + ":" + a.name
	case Element:
		return fmt.Sprintf("%s[%d]", a.name, a.index)
	}
	return a.name
}

type hashedItem struct {
	ref  hashedRef
	text string
}

// joinSorted lists the first text of each location, in the order of locations.
func joinSorted(items []hashedItem) string {
	slices.SortStableFunc(items, func(a, b hashedItem) int { return a.ref.compare(b.ref) })
	texts := make([]string, 0, 16)
	for _, item := range slices.CompactFunc(items, func(a, b hashedItem) bool { return a.ref == b.ref }) {
		texts = append(texts, item.text)
	}
	return strings.Join(texts, "; ")
}

func (t *Test) hashedInit() string {
	items := make([]hashedItem, 0, len(t.Init))
	for _, item := range t.Init {
		ref := t.hashedRef(item.Ref)
		text := item.Type.prefix() + ref.String()
		switch {
		case item.Length > 0:
			text += fmt.Sprintf("[%d]", item.Length)
		case len(item.Values) == 0:
			text += "=0"
		case item.Values[0].Kind == Number:
			text += "=" + item.Values[0].written()
		case item.Values[0].Kind == CodeAddress:
			text += fmt.Sprintf("=%d:%s", item.Values[0].Thread, item.Values[0].Name)
		default:
			text += "=" + item.Values[0].Format(asWritten, false)
		}
		items = append(items, hashedItem{ref, text})
	}
	return joinSorted(items)
}

func (t *Test) hashedLocations() string {
	items := make([]hashedItem, 0, 8)
	for ref := range t.shownRefs() {
		hashed := t.hashedRef(*ref)
		items = append(items, hashedItem{hashed, hashed.String()})
	}
	return joinSorted(items)
}

func (t *Test) hashedCode() string {
	threads := t.Threads
	if slices.ContainsFunc(threads, Thread.HasLabels) {
		threads = renumberLabels(threads)
	}
	columns := make([][]string, len(threads))
	for i, thread := range threads {
		columns[i] = t.cells(thread, isa.Hash)
	}
	return tabulate(columns)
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
