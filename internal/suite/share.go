package suite

import (
	"crypto/sha256"
	"fmt"
	"iter"

	"github.com/concord-verify/concord/internal/shard"
)

// A Share is one shard's part of what Load yields.
type Share struct {
	// Digest stands for all the tests, so it tells whether two shards have split the same list.
	Digest string
	// Of is how many tests all shards have.
	Of int

	tests []Test
	errs  []error
}

// ShareOf deals tests and errors out in turn, so that each falls to one shard.
func ShareOf(all iter.Seq2[Test, error], s shard.Shard) *Share {
	share, digest := &Share{}, sha256.New()
	for test, err := range all {
		if err == nil {
			fmt.Fprintln(digest, test.Test.Name, test.Test.Body())
		} else {
			fmt.Fprintln(digest)
		}
		if s.Has(share.Of) {
			share.tests, share.errs = append(share.tests, test), append(share.errs, err)
		}
		share.Of++
	}
	share.Digest = fmt.Sprintf("%x", digest.Sum(nil))
	return share
}

// All yields the shard's own.
func (s *Share) All(yield func(Test, error) bool) {
	for i, test := range s.tests {
		if !yield(test, s.errs[i]) {
			return
		}
	}
}
