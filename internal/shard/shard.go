// Package shard splits a job into shares for separate machines, and stores and
// joins their results.
package shard

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Most is the limit on the shards of a job.
const Most = 100_000

// A Shard is one share of a job whose items are numbered from 0: every
// Count-th item, from the item Index. The zero value is the whole job.
type Shard struct {
	index, others int
}

// New returns a shard by its number, from 1 to count.
func New(number, count int) Shard { return Shard{number - 1, count - 1} }

// Parse reads a shard such as 3/8.
func Parse(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	number, badNumber := strconv.Atoi(strings.TrimSpace(first))
	count, badCount := strconv.Atoi(strings.TrimSpace(second))
	switch {
	case badNumber != nil || badCount != nil:
		return Shard{}, errors.New("expected I/N, as in 3/8")
	case count < 1 || count > Most:
		return Shard{}, fmt.Errorf("a job has from 1 to %d shards", Most)
	case number < 1 || number > count:
		return Shard{}, fmt.Errorf("shards are numbered from 1 to %d", count)
	}
	return New(number, count), nil
}

// Index counts shards from 0.
func (s Shard) Index() int { return s.index }

// Number counts shards from 1, as users do.
func (s Shard) Number() int { return s.index + 1 }

// Count returns how many shards the job has.
func (s Shard) Count() int { return s.others + 1 }

// Has reports whether an item of the job belongs to the shard.
func (s Shard) Has(item int) bool { return item%s.Count() == s.index }

// Item returns the job's number for the shard's own nth item.
func (s Shard) Item(n uint64) uint64 { return n*uint64(s.Count()) + uint64(s.index) }

// Share returns how many of a job's items belong to the shard.
func (s Shard) Share(items uint64) uint64 {
	count := uint64(s.Count())
	if uint64(s.index) < items%count {
		return items/count + 1
	}
	return items / count
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Number(), s.Count()) }

// MarshalText is String.
func (s Shard) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText is Parse.
func (s *Shard) UnmarshalText(text []byte) (err error) {
	*s, err = Parse(string(text))
	return err
}
