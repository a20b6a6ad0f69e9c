package trace_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/concord-verify/concord/trace"
)

// Store buffering: each of two threads writes one address, and then misses the
// other thread's write.
func Example() {
	t, err := trace.Parse([]byte(`0: M[0] := 1
0: M[1] == 0
1: M[1] := 1
1: M[0] == 0
`))
	if err != nil {
		log.Fatal(err)
	}
	for _, model := range []trace.Model{trace.TSO, trace.SC} {
		checker := trace.NewChecker(trace.Options{Model: model})
		verdict, err := checker.Check(context.Background(), t)
		if err != nil {
			log.Fatal(err)
		}
		if fmt.Println(model, verdict); verdict == trace.Forbidden {
			explanation, err := checker.Explain(context.Background())
			if err != nil {
				log.Fatal(err)
			}
			fmt.Print(explanation.Text(t))
		}
	}
	// Output:
	// TSO OK
	// SC NO
	//   line 1  0: M[0] := 1  -po-> line 2
	//   line 2  0: M[1] == 0  -fr-> line 3
	//   line 3  1: M[1] := 1  -po-> line 4
	//   line 4  1: M[0] == 0  -fr-> line 1
}

// A test bench can build traces in memory, and reuse one checker for all.
func ExampleChecker_Shrink() {
	t := &trace.Trace{
		Ops: []trace.Op{
			{Thread: 0, Kind: trace.Store, Addr: 8, Value: 1},
			{Thread: 0, Kind: trace.Store, Addr: 24, Value: 1},
			{Thread: 0, Kind: trace.Store, Addr: 16, Value: 1, Flags: trace.Release},
			{Thread: 1, Kind: trace.Load, Addr: 16, Value: 1},
			{Thread: 1, Kind: trace.Fence, Orders: trace.DMBST},
			{Thread: 1, Kind: trace.Load, Addr: 8, Value: 0},
		},
		Deps: []trace.Dep{{From: 3, To: 5, Kind: trace.Addr}},
	}
	checker := trace.NewChecker(trace.Options{Model: trace.Armv8})
	if verdict, _ := checker.Check(context.Background(), t); verdict == trace.Forbidden {
		part, err := checker.Shrink(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(part)
	}
	// Output:
	// 0: M[8] := 1
	// 0: M[16] := 1 rel
	// 1: M[16] == 1 id=4
	// 1: M[8] == 0 addr=4
}

// A Reader takes traces from a file or a pipe, and goes on after a malformed one.
func ExampleReader() {
	reader := trace.NewReader(strings.NewReader("0: M[0] := 1\n1: M[0] == 1\ncheck\n0: M[0] = 1\ncheck\n0: M[0] := 1\n0: M[0] == 0\ncheck\n"))
	checker := trace.NewChecker(trace.Options{Model: trace.TSO})
	for t := new(trace.Trace); ; {
		err := reader.Read(t)
		if malformed, ok := errors.AsType[*trace.Error](err); ok {
			fmt.Println("line", malformed.Line, "is malformed")
			continue
		} else if err == io.EOF {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		verdict, err := checker.Check(context.Background(), t)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(verdict)
	}
	// Output:
	// OK
	// line 4 is malformed
	// NO
}
