package wording_test

import (
	"testing"

	"github.com/concord-verify/concord/internal/wording"
)

func TestEdges(t *testing.T) {
	for _, c := range [][2]string{
		{wording.Figure(999), "999"}, {wording.Figure(1000), "1,000"}, {wording.Figure(uint64(1<<64 - 1)), "18,446,744,073,709,551,615"},
		{wording.Counted(1, "test"), "1 test"}, {wording.Counted(0, "test"), "0 tests"},
		{wording.Rounded(999_499), "999k"}, {wording.Rounded(999_500), "1M"}, {wording.Rounded(1250), "1.25k"},
		{wording.Seconds(0), ""}, {wording.Seconds(0.0123), "12.3 ms"}, {wording.Seconds(0.9999), "1 s"}, {wording.Seconds(3700.5), "1h1m40s"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
