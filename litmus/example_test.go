package litmus_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/concord-verify/concord/litmus"
)

const storeBuffering = `X86_64 SB
{}
 P0            | P1            ;
 movl $1,(x)   | movl $1,(y)   ;
 movl (y),%eax | movl (x),%eax ;
exists (0:rax=0 /\ 1:rax=0)
`

// A changed test prints as a file again.
func ExampleTest_SetCondition() {
	test, err := litmus.Parse("SB.litmus", []byte(storeBuffering))
	if err != nil {
		log.Fatal(err)
	}
	test.Name = "SB-strong"
	if err := test.SetCondition("the example", 1, `forall (0:rax=1 \/ 1:rax=1)`); err != nil {
		log.Fatal(err)
	}
	fmt.Print(test)
	// Output:
	// X86_64 SB-strong
	// {
	// }
	//  P0            | P1            ;
	//  movl $1,(x)   | movl $1,(y)   ;
	//  movl (y),%eax | movl (x),%eax ;
	//
	// forall (0:rax=1 \/ 1:rax=1)
}

// An error has the place of the fault.
func ExampleParse_error() {
	_, err := litmus.Parse("typo.litmus", []byte("RISCV typo\n{}\n P0 ;\n swz x5,0(x6) ;\nexists (0:x5=0)\n"))
	if located, ok := errors.AsType[*litmus.Error](err); ok {
		fmt.Println(located.File, located.Line)
	}
	// Output: typo.litmus 4
}
