package enum

import (
	"github.com/concord-verify/concord/internal/rel"
	"github.com/concord-verify/concord/internal/room"
)

// dependencies holds, for each node, the accesses that it depends on.
type dependencies struct {
	ready               bool
	address, data, ctrl rel.Bits
	sources             rel.Bits // for each event of a thread, the accesses that flow to its result
}

// follow works out the dependencies, unless it has done so for this layout.
func (d *dependencies) follow(l *layout) *dependencies {
	if !d.ready {
		size := l.space.Size()
		d.ready, d.address, d.data, d.ctrl = true, room.Zeroed(d.address, size), room.Zeroed(d.data, size), room.Zeroed(d.ctrl, size)
		for id := range l.threads {
			d.followThread(l.space, &l.threads[id])
		}
	}
	return d
}

func (d *dependencies) followThread(s rel.Space, t *thread) {
	d.sources = room.Zeroed(d.sources, (len(t.events)+1)*s.Width)
	control := s.Row(d.sources, len(t.events))
	for i := range t.events {
		e, own := &t.events[i], s.Row(d.sources, i)
		for id := t.spans[i].start; id < t.spans[i].end && e.kind&register == 0; id++ {
			s.Row(d.ctrl, id).Merge(control)
		}
		switch {
		case e.kind&Memory != 0:
			t.spans[i].addTo(own)
			d.followAccess(s, t, i)
		case e.kind == ReadRegister && e.writer >= 0:
			own.Merge(s.Row(d.sources, int(e.writer)))
		default:
			for j := range e.data.of(e) {
				if t.events[j].kind != Pick {
					own.Merge(s.Row(d.sources, j))
				}
			}
			if e.kind == Branch {
				control.Merge(own)
			}
		}
	}
}

func (d *dependencies) followAccess(s rel.Space, t *thread, i int) {
	e := &t.events[i]
	address := e.address
	if e.kind == Memory && !e.onlyData {
		address |= e.data // as in herd7, an AMO waits for both to read
	}
	for id := t.spans[i].start; id < t.spans[i].end; id++ {
		for j := range address.of(e) {
			s.Row(d.address, id).Merge(s.Row(d.sources, j))
		}
		for j := range e.data.of(e) {
			r := d.data
			if t.events[j].kind == Pick {
				r = d.ctrl
			}
			s.Row(r, id).Merge(s.Row(d.sources, j))
		}
	}
}
