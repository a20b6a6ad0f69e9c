package cat_test

import (
	"context"
	"fmt"
	"log"

	"github.com/concord-verify/concord/cat"
)

// Store buffering: each of two threads writes one variable, and then misses
// the other thread's write.
func ExampleModel_Check() {
	model, err := cat.Parse("sc.cat", []byte(`"Sequential consistency"
		let fr = rf^-1; co
		acyclic po | rf | co | fr as sc`))
	if err != nil {
		log.Fatal(err)
	}
	events := []string{"W x=1", "R y=0", "W y=1", "R x=0", "initial x", "initial y"}
	violation, err := model.Check(context.Background(), cat.Graph{
		Events: len(events),
		Relations: map[string][][2]int{
			"po": {{0, 1}, {2, 3}},
			"rf": {{5, 1}, {4, 3}},
			"co": {{4, 0}, {5, 2}},
		},
	}, cat.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("breaks", violation.Rule)
	for _, edge := range violation.Edges {
		fmt.Printf("%s -%s-> %s\n", events[edge.From], edge.Name, events[edge.To])
	}
	// Output:
	// breaks sc
	// W x=1 -po-> R y=0
	// R y=0 -fr-> W y=1
	// W y=1 -po-> R x=0
	// R x=0 -fr-> W x=1
}
