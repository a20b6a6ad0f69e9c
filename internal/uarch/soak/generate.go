// Package soak runs long random tests on the simulator, and holds every
// execution against x86-TSO. Its tests are also the simulator's benchmark.
package soak

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/concord-verify/concord/internal/uarch"
)

// A Shape describes random tests.
type Shape struct {
	Threads, Operations int
	// Memory is some partitions, whose bases are Spacing bytes apart. Each
	// has some adjacent lines, with up to four variables in each.
	Partitions, Lines, Variables int
	Spacing                      uint64
	Mix                          Mix
}

// A Mix holds the weight of each kind of operation.
type Mix [kinds]int

// The kinds of operation.
const (
	read = iota
	dependentRead
	write
	exchange
	flush
	delay
	fence
	dependentWrite
	branch
	kinds
)

// McVerSi returns the shape of the tests of that paper, on 1 or 8 KiB of memory.
func McVerSi(kibibytes int) Shape {
	return Shape{8, 1000, 2 * kibibytes, 8, 4, 1 << 20, Mix{read: 50, dependentRead: 5, write: 42, exchange: 1, flush: 1, delay: 1}}
}

func (m Mix) pick(random *rand.Rand) int {
	total := 0
	for _, weight := range m {
		total += weight
	}
	kind := 0
	for n := random.IntN(total); n >= m[kind]; kind++ {
		n -= m[kind]
	}
	return kind
}

// Test returns a litmus test in which no two stores write one value, and the
// address of each of its variables, as its Addresses line also has them.
func (s Shape) Test(random *rand.Rand) (text string, addresses map[string]uint64) {
	threads, addresses := make([][]string, s.Threads), map[string]uint64{}
	var places []string
	rows := 0
	for id := 1; id <= s.Operations; id++ {
		kind, variable := s.Mix.pick(random), ""
		if kind != delay && kind != fence {
			address := uint64(random.IntN(s.Partitions))*s.Spacing + uint64(random.IntN(s.Lines)*uarch.LineSize+random.IntN(s.Variables)*16)
			variable = fmt.Sprintf("v%x", address)
			if _, known := addresses[variable]; !known {
				addresses[variable], places = address, append(places, fmt.Sprintf("%s=%#x", variable, address))
			}
		}
		thread := &threads[random.IntN(s.Threads)]
		*thread = append(*thread, instructions(kind, variable, id, random)...)
		rows = max(rows, len(*thread))
	}

	var b strings.Builder
	fmt.Fprintf(&b, "X86_64 random\nAddresses=%s\n{}\n", strings.Join(places, ","))
	cells := make([]string, s.Threads)
	for row := -1; row < rows; row++ {
		for id, thread := range threads {
			if cells[id] = ""; row < 0 {
				cells[id] = fmt.Sprint("P", id)
			} else if row < len(thread) {
				cells[id] = thread[row]
			}
		}
		b.WriteString(strings.Join(cells, "|") + ";\n")
	}
	return b.String() + "exists (0:rax=0)\n", addresses
}

// instructions returns the code of an operation. Reads go to eax, on which
// the dependent kinds depend.
func instructions(kind int, variable string, id int, random *rand.Rand) []string {
	const depend = "andl $0,%eax;leaq (V),%rsi;"
	code := [kinds]string{
		read:           "movl (V),%eax",
		dependentRead:  depend + "movl (%rsi,%rax),%eax",
		write:          "movl $N,(V)",
		exchange:       "movl $N,%ebx;xchgl %ebx,(V)",
		flush:          "clflush (V)",
		delay:          strings.Repeat("nop;", random.IntN(50)) + "nop",
		fence:          "mfence",
		dependentWrite: depend + "movl $N,(%rsi,%rax)",
		branch:         "testl $1,%eax;jne LN;movl $N,(V);movl (V),%ecx;LN:",
	}[kind]
	return strings.Split(strings.ReplaceAll(strings.ReplaceAll(code, "N", fmt.Sprint(id)), "V", variable), ";")
}
