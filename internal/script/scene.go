package script

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/litmus"
)

// A Scene says how the runs of a test are set up. A test's file holds it as
// metadata. The zero value leaves all to the device.
type Scene struct {
	// Seed, unless it is 0, fixes all that is left to chance.
	Seed uint32
	// Skew, unless it is 0, is the most cycles by which a thread starts late.
	Skew int
	// Warmup says what the caches hold when a run starts.
	Warmup Warmup
	// Stores holds, for each thread, how many stores its core has made
	// before the first run. It may be empty.
	Stores []uint64
	// Stale lists what earlier tests have left in the cores, beyond their caches.
	Stale []Stamp
}

// A Stamp is a timestamp that the core of one thread has seen from that of
// another, before the writer's last wrapped.
type Stamp struct{ Reader, Writer, Time int }

// A Warmup is a way to ready the caches for a run.
type Warmup uint8

// The warm-ups.
const (
	Drawn   Warmup = iota // the device moves lines about as it sees fit
	Kept                  // the caches stay as the last run left them
	Flushed               // each core drops the lines that it used
)

var warmupNames = []string{Drawn: "drawn", Kept: "kept", Flushed: "flushed"}

func (w Warmup) String() string { return warmupNames[w] }

// MaxSkew is the greatest Skew.
const MaxSkew = 1 << 20

// IsZero reports whether the scene leaves all to the device.
func (s Scene) IsZero() bool {
	return s.Seed == 0 && s.Skew == 0 && s.Warmup == Drawn && len(s.Stores) == 0 && len(s.Stale) == 0
}

// AppendMeta adds the lines that [SceneOf] reads.
func (s Scene) AppendMeta(meta []litmus.Meta) []litmus.Meta {
	add := func(key, value string) { meta = append(meta, litmus.Meta{Key: key, Value: value}) }
	if s.Seed != 0 {
		add("Seed", strconv.FormatUint(uint64(s.Seed), 10))
	}
	if s.Skew != 0 {
		add("Skew", strconv.Itoa(s.Skew))
	}
	if s.Warmup != Drawn {
		add("Warmup", s.Warmup.String())
	}
	if len(s.Stores) > 0 {
		var text []byte
		for _, n := range s.Stores {
			text = strconv.AppendUint(append(text, ','), n, 10)
		}
		add("Stores", string(text[1:]))
	}
	if len(s.Stale) > 0 {
		var text []byte
		for _, stamp := range s.Stale {
			text = fmt.Appendf(text, ",%d:%d:%d", stamp.Reader, stamp.Writer, stamp.Time)
		}
		add("Stale", string(text[1:]))
	}
	return meta
}

// SceneOf reads a test's Seed=, Skew=, Warmup=, Stores= and Stale= lines. Any
// error is a [*litmus.Error].
func SceneOf(t *litmus.Test) (s Scene, err error) {
	fail := func(key, wanted, found string) {
		err = &litmus.Error{File: t.File, Err: fmt.Errorf("in %s=, expected %s, found %+.48q", key, wanted, found)}
	}
	number := func(key, text string, most uint64) uint64 {
		n, bad := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
		if bad != nil || n > most {
			fail(key, fmt.Sprint("a number from 0 to ", most), text)
		}
		return n
	}
	if text, ok := t.Lookup("Seed"); ok {
		s.Seed = uint32(number("Seed", text, math.MaxUint32))
	}
	if text, ok := t.Lookup("Skew"); ok {
		s.Skew = int(number("Skew", text, MaxSkew))
	}
	if text, ok := t.Lookup("Warmup"); ok {
		if i := slices.Index(warmupNames, strings.ToLower(text)); i >= 0 {
			s.Warmup = Warmup(i)
		} else {
			fail("Warmup", "drawn, kept or flushed", text)
		}
	}
	if text, ok := t.Lookup("Stores"); ok {
		for item := range strings.SplitSeq(text, ",") {
			s.Stores = append(s.Stores, number("Stores", item, math.MaxInt64))
		}
		if len(s.Stores) != len(t.Threads) {
			fail("Stores", fmt.Sprintf("a number for each of the %d threads", len(t.Threads)), text)
		}
	}
	if text, ok := t.Lookup("Stale"); ok {
		for item := range strings.SplitSeq(text, ",") {
			fields, last := strings.Split(item, ":"), uint64(len(t.Threads)-1)
			if len(fields) != 3 {
				fail("Stale", "READER:WRITER:TIME", item)
				break
			}
			s.Stale = append(s.Stale, Stamp{int(number("Stale", fields[0], last)), int(number("Stale", fields[1], last)), int(number("Stale", fields[2], math.MaxInt32))})
		}
	}
	return s, err
}
