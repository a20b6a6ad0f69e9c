package bare

// All that an image puts out is a stream of 32-bit words, in frames:
//
//	magic, the image's id, serial<<8 | kind, the low half of the cycle, bytes
//	those bytes, with zeros up to a whole word
//	two sums
//
// The first sum adds up all the words before it, and the second each value
// that the first has had. Zeros may lie between frames.
const (
	// magic is "ccd" and the version of the format.
	magic     = 0x63636401
	headWords = 5
	sumWords  = 2
)

type frameKind uint32

// The kinds. The host's own payloads are fields of eight bytes.
const (
	beginFrame   frameKind = iota
	outFrame               // bytes of stream 1
	errorFrame             // bytes of stream 2
	beatFrame              // it is making progress
	waitingFrame           // for the hart with an id
	refusedFrame           // PSCI gives, for the hart with an id, an error
	trapFrame              // a hart's id, the cause, the pc and the address
	fullFrame              // the dump has no room for more
	endFrame               // the status
	sampledFrame           // bytes of stream 1, of which the sums hold only a sample
)

// That sample is so many bytes from the start of each stride.
const sampleBytes, sampleStride = 64, 1 << 10

// The statuses of an image.
const (
	passed    = 0
	failed    = 1
	unchecked = 2
)

var verdicts = [...]string{passed: "PASS", failed: "FAIL", unchecked: "NOT CHECKED"}

// On a console of text, a line is the marker, words in hexadecimal and a
// semicolon. Those that the image makes itself all have lineWords words.
const (
	marker    = "@concord "
	lineWords = 8
	lineBytes = len(marker) + 8*lineWords + len(";")
)

// The registers of a bench's port, by their offset. Each takes 32 bits.
const (
	portByte       = 4 * iota // prints the low byte
	portMark                  // a test has ended, or the first is to start
	portAddress               // of the words to print
	portCount                 // prints that many, as a line
	portArenaStart            // the memory whose stores count
	portArenaEnd
	portSize
)

// fromHost is the distance from HTIF's tohost to its fromhost.
const fromHost = 64
