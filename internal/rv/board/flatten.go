package board

import (
	"encoding/binary"
	"slices"
	"strings"
)

// A tree is a flattened device tree in the making.
type tree struct{ structure, names []byte }

// The tokens of the structure block.
const (
	beginNode = 1
	endNode   = 2
	property  = 3
	endOfTree = 9
)

const treeMagic = 0xd00dfeed

func bigEndian(words ...uint32) (data []byte) {
	for _, w := range words {
		data = binary.BigEndian.AppendUint32(data, w)
	}
	return data
}

func (t *tree) emit(data []byte, head ...uint32) {
	t.structure = append(append(t.structure, bigEndian(head...)...), data...)
	t.structure = append(t.structure, make([]byte, -len(data)&3)...)
}

// node adds a node with the properties and the nodes that fill adds.
func (t *tree) node(name string, fill func()) {
	t.emit([]byte(name+"\x00"), beginNode)
	fill()
	t.emit(nil, endNode)
}

func (t *tree) bytes(name string, value []byte) {
	t.emit(value, property, uint32(len(value)), uint32(len(t.names)))
	t.names = append(t.names, name+"\x00"...)
}

func (t *tree) cells(name string, values ...uint32) { t.bytes(name, bigEndian(values...)) }

func (t *tree) texts(name string, values ...string) {
	t.bytes(name, []byte(strings.Join(values, "\x00")+"\x00"))
}

// addresses adds a property with two cells for each value.
func (t *tree) addresses(name string, values ...uint64) {
	var cells []uint32
	for _, v := range values {
		cells = append(cells, uint32(v>>32), uint32(v))
	}
	t.cells(name, cells...)
}

// blob returns the finished tree, in version 17 of the format.
func (t *tree) blob() []byte {
	const header, reservations = 40, 16
	t.emit(nil, endOfTree)
	structure, names := uint32(len(t.structure)), uint32(len(t.names))
	const start = header + reservations
	head := bigEndian(treeMagic, start+structure+names, start, start+structure, header, 17, 16, 0, names, structure)
	return slices.Concat(head, make([]byte, reservations), t.structure, t.names)
}
