package lockstep

import (
	"encoding/binary"
	"slices"

	"github.com/concord-verify/concord/internal/rv"
)

// Interval is the number of instructions between two inspections.
const Interval = 1 << 13

// attend inspects the cores once they are at rest, and works out when it is next due.
func (r *run) attend() error {
	if err := r.ctx.Err(); err != nil || !r.inspects() {
		r.due = r.Compared + Interval
		return err
	}
	racer := r.racer()
	if racer != nil && !racer.AtRest() {
		return racer.Race(0)
	}
	if r.steps > 0 && r.verified+1 == r.Compared && r.Compared%Interval != 0 && r.lead.isPlain() {
		r.verified++ // between close inspections, such a step changes nothing that only they show
	} else if r.steps > 0 {
		if err := r.inspect(false); err != nil || r.Mismatch != nil {
			return err
		}
	}

	// A core that races must be at rest at the limit, so it gets less room as that comes near.
	left, ahead := max(min(r.limit, r.closelyFrom), r.Compared)-r.Compared, 0
	for _, room := range [...]int{16, 1024} {
		if racer != nil && left > 2*uint64(room) {
			ahead = room
		}
	}
	if r.due = r.Compared + min(Interval, left-uint64(ahead)); ahead == 0 {
		return nil
	}
	return racer.Race(ahead)
}

// isPlain reports whether the step has at most read memory and written an integer register.
func (s *shadow) isPlain() bool {
	in := s.instrs.Get(s.commit.Word)
	return !in.System && !in.Floats && !s.commit.Trapped && s.commit.Store.Size == 0
}

func (r *run) inspect(last bool) error {
	differences, err := r.look(last)
	if len(differences) > 0 {
		r.blameInterval(differences)
	}
	return err
}

// look compares what the cores show only on request. If it is the last time,
// that includes the pages that only a core may have written.
func (r *run) look(last bool) ([]Difference, error) {
	var pages []uint64
	var states [2]*Record
	for i, s := range r.shadows() {
		pages, s.diffs = append(pages, s.journal.Pages()...), s.diffs[:0]
		inspector, ok := s.core.(Inspector)
		if !ok {
			continue
		}
		if last {
			pages = append(pages, inspector.Written()...)
		}
		state, err := inspector.Inspect()
		if err != nil {
			return nil, err
		}
		if states[i] = state; state != nil {
			s.note(state)
			s.used = 0
			s.compareState(state, 0)
			r.Adopted.add(s.used)
		}
	}
	differences := r.differences(states[0], states[1])
	if slices.Sort(pages); r.Coverage.Sometimes.Has(Memory) {
		for _, page := range slices.Compact(pages) {
			more, err := r.comparePage(page)
			if err != nil {
				return nil, err
			}
			differences = append(differences, more...)
			if len(differences) >= mostDifferences {
				break
			}
		}
	}
	if len(differences) > 0 {
		return differences, nil
	}
	for _, s := range r.shadows() {
		s.journal.Clear()
		for _, d := range s.diffs {
			s.impose(d.place, d.core)
		}
	}
	r.verified = r.Compared
	return nil, nil
}

// contents returns a page as a shadow's core has it.
func (s *shadow) contents(page uint64, room []byte) ([]byte, error) {
	if inspector, ok := s.core.(Inspector); ok && s.traits.Inspects.Has(Memory) {
		return room, inspector.ReadMemory(page, room)
	}
	return s.hart.Memory().Bytes(page, rv.PageSize), nil
}

// comparePage returns the doublewords of a page of RAM that differ.
func (r *run) comparePage(page uint64) (differences []Difference, err error) {
	lead := r.lead
	if !lead.board.Map.RAM.Contains(page, rv.PageSize) {
		return nil, nil
	}
	leaders, err := lead.contents(page, r.page[0][:])
	others := lead.hart.Memory().Bytes(page, rv.PageSize)
	if r.other != nil && err == nil {
		others, err = r.other.contents(page, r.page[1][:])
	}
	if err != nil {
		return nil, err
	}
	if string(leaders) == string(others) {
		delete(lead.dma, page/rv.PageSize)
		return nil, nil
	}
	for at := 0; at < rv.PageSize && len(differences) < mostDifferences; at += 8 {
		a, b, address := binary.LittleEndian.Uint64(leaders[at:]), binary.LittleEndian.Uint64(others[at:]), page+uint64(at)
		if !lead.dma.covers(address, a^b) {
			differences = append(differences, r.difference(place{Memory, address}, a, b))
		}
	}
	return differences, nil
}
