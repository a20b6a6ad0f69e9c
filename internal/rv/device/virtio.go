package device

import (
	"encoding/binary"

	"github.com/concord-verify/concord/internal/arith"
)

// The registers of virtio over MMIO, version 2.
const (
	virtioMagic           = 0x00
	virtioVersion         = 0x04
	virtioDeviceID        = 0x08
	virtioVendorID        = 0x0c
	virtioFeatures        = 0x10
	virtioFeatureSelect   = 0x14
	virtioQueueSelect     = 0x30
	virtioQueueMax        = 0x34
	virtioQueueSize       = 0x38
	virtioQueueReady      = 0x44
	virtioQueueNotify     = 0x50
	virtioInterruptStatus = 0x60
	virtioInterruptAck    = 0x64
	virtioStatus          = 0x70
	virtioDescriptors     = 0x80
	virtioAvailable       = 0x90
	virtioUsed            = 0xa0
	virtioConfig          = 0x100
)

const (
	maxQueue      = 1024
	blockDeviceID = 2
	needsReset    = 0x40 // a bit of the status
	usedBuffer    = 1    // a bit of the interrupt status

	featureSegments = 1 << 2
	featureVersion1 = 1 << 32
	maxSegments     = 254

	descriptorNext  = 1
	descriptorWrite = 2
)

// Virtio is a slot for a virtio block device, which serves each request at once.
type Virtio struct {
	Disk   *Storage // nil leaves the slot empty
	Memory Memory
	Line   Line
	state  virtioState
}

type virtioState struct {
	Status, Interrupt, FeatureSelect, QueueSelect, QueueSize, QueueReady uint32
	Descriptors, Available, Used                                         uint64
	Served                                                               uint16
}

func (v *Virtio) State() any { return &v.state }

func (v *Virtio) Load(offset uint64, size int) (uint64, bool) {
	return v.read(offset, size) & arith.LowBytes(size), true
}

func (v *Virtio) read(offset uint64, size int) uint64 {
	switch offset {
	case virtioMagic:
		return binary.LittleEndian.Uint64([]byte("virt\x00\x00\x00\x00"))
	case virtioVersion:
		return 2
	case virtioVendorID:
		return binary.LittleEndian.Uint64([]byte("QEMU\x00\x00\x00\x00")) // xv6 insists on it
	}
	if v.Disk == nil {
		return 0
	}
	s := &v.state
	switch offset {
	case virtioDeviceID:
		return blockDeviceID
	case virtioFeatures:
		return uint64(uint32(uint64(featureSegments|featureVersion1) >> (32 * uint64(s.FeatureSelect))))
	case virtioQueueMax:
		return flag[uint64](s.QueueSelect == 0, maxQueue)
	case virtioQueueReady:
		return flag(s.QueueSelect == 0, uint64(s.QueueReady))
	case virtioInterruptStatus:
		return uint64(s.Interrupt)
	case virtioStatus:
		return uint64(s.Status)
	}
	switch offset &^ 7 {
	case virtioConfig:
		return part(v.Disk.Size()/SectorSize, offset, size)
	case virtioConfig + 8:
		return part(maxSegments<<32, offset, size)
	}
	return 0
}

func (v *Virtio) Store(offset uint64, size int, word uint64) bool {
	s, value := &v.state, uint32(word)
	switch offset {
	case virtioFeatureSelect:
		s.FeatureSelect = value
	case virtioQueueSelect:
		s.QueueSelect = value
	case virtioQueueSize:
		s.QueueSize = value
	case virtioQueueReady:
		s.QueueReady = value & 1
	case virtioQueueNotify:
		if v.Disk != nil && s.QueueReady != 0 && s.Status&needsReset == 0 && !v.serve() {
			s.Status |= needsReset
		}
	case virtioInterruptAck:
		s.Interrupt &^= value
	case virtioStatus:
		if s.Status = value; value == 0 {
			*s = virtioState{}
		}
	case virtioDescriptors, virtioDescriptors + 4:
		s.Descriptors = withPart(s.Descriptors, offset, size, word)
	case virtioAvailable, virtioAvailable + 4:
		s.Available = withPart(s.Available, offset, size, word)
	case virtioUsed, virtioUsed + 4:
		s.Used = withPart(s.Used, offset, size, word)
	}
	v.Line(s.Interrupt != 0)
	return true
}

// serve answers the requests in the queue, and reports false if it is malformed.
func (v *Virtio) serve() bool {
	s := &v.state
	var ring struct{ Flags, Index uint16 }
	if s.QueueSize == 0 || s.QueueSize > maxQueue || !v.fetch(s.Available, &ring) || uint32(ring.Index-s.Served) > s.QueueSize {
		return false
	}
	budget := maxTransfer
	for s.Served != ring.Index {
		slot := uint64(uint32(s.Served) % s.QueueSize)
		var head uint16
		if !v.fetch(s.Available+4+2*slot, &head) {
			return false
		}
		in, out, ok := v.chain(head)
		if budget -= in.size() + out.size(); !ok || budget < 0 {
			return false
		}
		written, ok := v.request(in, out)
		s.Served++
		if !ok || !v.Memory.Write(s.Used+4+8*slot, binary.LittleEndian.AppendUint64(nil, uint64(written)<<32|uint64(head))) ||
			!v.Memory.Write(s.Used+2, binary.LittleEndian.AppendUint16(nil, s.Served)) {
			return false
		}
		if ring.Flags&1 == 0 {
			s.Interrupt |= usedBuffer
		}
	}
	return true
}

type descriptor struct {
	Address     uint64
	Length      uint32
	Flags, Next uint16
}

// buffers are the descriptors of a request that go one way.
type buffers []descriptor

func (b buffers) size() (size int64) {
	for _, d := range b {
		size += int64(d.Length)
	}
	return size
}

// transfer moves data to or from the buffers, which together are as long as it is.
func (b buffers) transfer(move func(uint64, []byte) bool, data []byte) bool {
	for _, d := range b {
		if !move(d.Address, data[:d.Length]) {
			return false
		}
		data = data[d.Length:]
	}
	return true
}

// chain returns the buffers that the device reads and those that it writes.
func (v *Virtio) chain(index uint16) (in, out buffers, ok bool) {
	for range v.state.QueueSize {
		var d descriptor
		if uint32(index) >= v.state.QueueSize || !v.fetch(v.state.Descriptors+16*uint64(index), &d) {
			break
		}
		if d.Flags&descriptorWrite != 0 {
			out = append(out, d)
		} else {
			in = append(in, d)
		}
		if index = d.Next; d.Flags&descriptorNext == 0 {
			return in, out, true
		}
	}
	return nil, nil, false
}

// fetch decodes a value of fixed size from the guest's memory.
func (v *Virtio) fetch(address uint64, value any) bool {
	data := make([]byte, binary.Size(value))
	ok := v.Memory.Read(address, data)
	_, err := binary.Decode(data, binary.LittleEndian, value)
	return ok && err == nil
}
