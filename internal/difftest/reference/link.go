package reference

import (
	"io"
	"unsafe"

	"github.com/concord-verify/concord/internal/port"
)

// A link is the server's end of the connection to a library.
type link struct {
	socket io.ReadWriter
	shared []byte
	header header // as last sent
	moves  int
	err    error // once the library has gone, all else does nothing
}

func (l *link) words() []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(&l.shared[0])), len(l.shared)/8)
}

func (l *link) buffer() []byte { return l.shared[bufferAt:][:bufferSize] }

func (l *link) argument(i port.Field) uint64 { return l.header[fArgument+i] }

// inData and inShared return the library's address of an offset.
func (l *link) inData(offset int) uint64   { return l.header[fData] + uint64(offset) }
func (l *link) inShared(offset int) uint64 { return l.header[fShared] + uint64(offset) }

func (l *link) receive() bool {
	if l.err == nil {
		_, l.err = io.ReadFull(l.socket, l.header.bytes())
	}
	return l.err == nil
}

// move adds a move to the reply.
func (l *link) move(to, from uint64, size int) {
	if l.moves == mostMoves {
		l.flush()
	}
	if size > 0 {
		copy(l.words()[int(movesField)+3*l.moves:], []uint64{to, from, uint64(size)})
		l.moves++
	}
}

// set gives a field of the header a value. The reply carries it in the field's own place after the moves.
func (l *link) set(f port.Field, value uint64) {
	at := movesField.Offset() + moveSize*(mostMoves+1) + f.Offset()
	l.words()[at/8], l.header[f] = value, value
	l.move(l.inData(f.Offset()), l.inShared(at), 8)
}

func (l *link) reply(verdict, number uint64) {
	w := l.words()
	w[verdictField], w[numberField], w[int(movesField)+3*l.moves+2] = verdict, number, 0
	if l.moves = 0; l.err == nil {
		_, l.err = l.socket.Write(l.shared[:1])
	}
}

// flush has the library make the moves so far.
func (l *link) flush() {
	l.reply(again, 0)
	l.receive()
}

// fetch returns bytes of the host's memory, which are valid until the buffer's next use.
func (l *link) fetch(address uint64, size int) []byte {
	l.move(l.inShared(bufferAt), address, size)
	l.flush()
	return l.buffer()[:size]
}
