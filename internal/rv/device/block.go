package device

import "encoding/binary"

// SectorSize is the unit in which a disk is addressed.
const SectorSize = 512

// maxTransfer bounds the bytes that one notification moves, and with them the
// time and memory that one store of the guest can cost.
const maxTransfer int64 = 256 << 20

// The kinds of block request, and their results.
const (
	blockRead     = 0
	blockWrite    = 1
	blockFlush    = 4
	blockIdentify = 8

	blockOK          = 0
	blockFailed      = 1
	blockUnsupported = 2

	blockHeader = 16 // kind, a reserved word and the sector
)

// request serves a block request, and returns the number of bytes in its answer.
func (v *Virtio) request(in, out buffers) (written int, ok bool) {
	question, answer := make([]byte, in.size()), make([]byte, out.size())
	if len(question) < blockHeader || len(answer) == 0 || !in.transfer(v.Memory.Read, question) {
		return 0, false
	}
	kind, sector := binary.LittleEndian.Uint32(question), binary.LittleEndian.Uint64(question[8:])
	answer[len(answer)-1] = v.block(kind, sector, question[blockHeader:], answer[:len(answer)-1])
	return len(answer), out.transfer(v.Memory.Write, answer)
}

func (v *Virtio) block(kind uint32, sector uint64, in, out []byte) (result byte) {
	move, data := v.Disk.Read, out
	switch kind {
	case blockRead:
	case blockWrite:
		move, data = v.Disk.Write, in
	case blockFlush:
		return blockOK
	case blockIdentify:
		copy(out, "concord")
		return blockOK
	default:
		return blockUnsupported
	}
	if sector > v.Disk.Size()/SectorSize || !move(sector*SectorSize, data) {
		return blockFailed
	}
	return blockOK
}
