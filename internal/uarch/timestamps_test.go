package uarch

import (
	"testing"

	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// An L1 may answer a late FwdS for a line that it has evicted and another core
// has since written. If the answer had a timestamp, it could be of a new epoch,
// and make the reader skip a self-invalidation. A soak takes about a billion
// operations to show that.
func TestDataOfAnEvictedLineHasNoTimestamp(t *testing.T) {
	design, err := protocol.Open("tsocc")
	if err != nil {
		t.Fatal(err)
	}
	m := new(Machine)
	m.Reset(design, DefaultConfig(), 1)
	e := &m.line(0).entries[0]
	m.fire(e, protocol.Store)
	if err := m.settle(); err != nil || m.currentStamp(e).time == 0 {
		t.Fatalf("a written line has the stamp %+v (%v)", m.currentStamp(e), err)
	}
	if m.fire(e, protocol.Replace); e.stamp.time == 0 || m.currentStamp(e) != (stamp{}) {
		t.Errorf("in %s, the stamp %+v is sent as %+v", e.row.name, e.stamp, m.currentStamp(e))
	}
}
