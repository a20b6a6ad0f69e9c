package shard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Whole is the results of a job, as far as its parts have them.
type Whole struct {
	Command  []string
	JSON     bool
	Entries  []Entry // one for each key, in order
	Finished bool    // every shard has
	// Err names each shard that never finished or that ended with an error.
	Err error
}

// Join puts parts together, of which there must be one or more. A shard may
// have several, from several tries. Then a violation that any of them saw
// counts, and otherwise the results of a try that finished.
func Join(parts []*Part) (*Whole, error) {
	type ranked struct {
		Entry
		rank int
	}
	first := parts[0]
	ends, best := map[int]End{}, map[uint64]ranked{}
	var based *Part
	for _, p := range parts {
		if err := p.fits(first); err != nil {
			return nil, err
		}
		if len(p.Entries) > 0 {
			if based = cmp.Or(based, p); p.Basis != based.Basis {
				return nil, fmt.Errorf("%s and %s are not of one job: their shards did not have the same tests or cores", based.Path, p.Path)
			}
		}
		if n := p.Shard.Number(); !ends[n].Finished {
			ends[n] = p.End
		}
		for _, e := range p.Entries {
			r := ranked{e, 1}
			if p.Finished {
				r.rank++
			}
			if e.Violation {
				r.rank += 2
			}
			if r.rank > best[e.Key].rank {
				best[e.Key] = r
			}
		}
	}
	whole := &Whole{Command: first.Command, JSON: cmp.Or(based, first).JSON, Err: shortfall(ends, first.Shard.Count())}
	whole.Finished = len(ends) == first.Shard.Count() && !slices.ContainsFunc(slices.Collect(maps.Values(ends)), func(e End) bool { return !e.Finished })
	for _, key := range slices.Sorted(maps.Keys(best)) {
		whole.Entries = append(whole.Entries, best[key].Entry)
	}
	return whole, nil
}

func (p *Part) fits(other *Part) error {
	differ := func(what string, theirs, ours any) error {
		return fmt.Errorf("%s and %s are not of one job: their %s are %q and %q", other.Path, p.Path, what, theirs, ours)
	}
	switch {
	case !slices.Equal(p.Command, other.Command):
		return differ("commands", strings.Join(other.Command, " "), strings.Join(p.Command, " "))
	case p.Shard.Count() != other.Shard.Count():
		return differ("shards", other.Shard, p.Shard)
	case p.Version != other.Version:
		return differ("versions of concord", other.Version, p.Version)
	}
	return nil
}

// shortfall returns an error for each way in which shards fell short.
func shortfall(ends map[int]End, count int) error {
	var ways []End
	shards := map[End][]int{}
	for number := 1; number <= count; number++ {
		end := ends[number]
		if end == (End{Finished: true}) {
			continue
		}
		if shards[end] == nil {
			ways = append(ways, end)
		}
		shards[end] = append(shards[end], number)
	}
	var errs []error
	for _, end := range ways {
		text := fmt.Sprintf("shard %s of %d", Ranges(shards[end]), count)
		if len(shards[end]) > 1 {
			text = "shards" + strings.TrimPrefix(text, "shard")
		}
		if !end.Finished {
			text += " did not finish"
		}
		if end.Error != "" {
			text += ": " + end.Error
		}
		errs = append(errs, errors.New(text))
	}
	return errors.Join(errs...)
}

// Ranges writes rising numbers as in 1-4,7.
func Ranges(numbers []int) string {
	var ranges []string
	for start, i := 0, 0; i < len(numbers); i++ {
		if i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			continue
		}
		text := fmt.Sprint(numbers[start])
		if i > start {
			text += fmt.Sprint("-", numbers[i])
		}
		ranges, start = append(ranges, text), i+1
	}
	return strings.Join(ranges, ",")
}
