package harness

import (
	"encoding/binary"
	"fmt"
	"io"
)

// A Parcel is a module of either kind, as it is sent to a runtime.
type Parcel struct {
	// Bytes starts with its own length, in eight bytes. That is a multiple of 64.
	Bytes []byte
	// Threads is the number of threads that it runs.
	Threads int
	// Heap is the bytes of heap that it needs, and Arena those of the arena.
	Heap, Arena int
	// Steps is about the most instructions that its tests run between two calls
	// of Watch by a lean runtime, if they have no loop.
	Steps int
}

// A Report is all that a served runtime writes for one module. It starts with
// its own length, in eight bytes. That is a multiple of four.
type Report []byte

// headerBytes is the size of the fields that start every report.
const headerBytes = 8 * int(rootReportEnd-rootReportSize)

// ReadReport reads one report. It returns io.EOF only if none has begun.
func ReadReport(from io.Reader) (Report, error) {
	header := make(Report, headerBytes)
	if _, err := io.ReadFull(from, header); err != nil {
		return nil, err
	}
	size := header.get(rootReportSize)
	if size < uint64(headerBytes) || size > HeapSize || header.get(rootStatus) >= uint64(statuses) {
		return nil, header.garbled()
	}
	report := make(Report, size)
	_, err := io.ReadFull(from, report[copy(report, header):])
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return report, err
}

// ReportOf returns the report of a module that has ended its runtime.
func ReportOf(status Status) Report {
	report := make(Report, headerBytes)
	binary.LittleEndian.PutUint64(report, uint64(headerBytes))
	report[(rootStatus - rootReportSize).Offset()] = byte(status)
	return report
}

// Status says how the module ended.
func (r Report) Status() Status { return Status(r.get(rootStatus)) }

// IsLast reports whether the runtime may have exited, or be unfit for more.
func (r Report) IsLast() bool { return r.Status() != Done && r.Status() != TooManyThreads }

func (r Report) get(f field) uint64 {
	return binary.LittleEndian.Uint64(r[(f - rootReportSize).Offset():])
}

func (r Report) garbled() error { return fmt.Errorf("the report is garbled: %q", r[:headerBytes]) }
