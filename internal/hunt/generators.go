package hunt

import (
	"fmt"

	"github.com/concord-verify/concord/internal/hunt/gen"
	"github.com/concord-verify/concord/internal/hunt/mcversi"
	"github.com/concord-verify/concord/internal/hunt/ring"
)

// Generators lists their names. The first is ours, and the rest are McVerSi's.
var Generators = []string{"ring", "mcversi", "gp", "random"}

// Ranges lists the sizes of test memory that McVerSi's generators take, in KiB.
var Ranges = []int{1, 8}

// A Choice is a generator with its setting.
type Choice struct {
	Generator string `json:"generator"`
	// Range is one of Ranges, or 0 for our generator.
	Range int `json:"range,omitempty"`
}

func (c Choice) String() string {
	if c.Range == 0 {
		return c.Generator
	}
	return fmt.Sprintf("%s-%dk", c.Generator, c.Range)
}

func (c Choice) build(setting gen.Setting) gen.Generator {
	switch c.Generator {
	case "mcversi":
		return mcversi.NewSelective(setting, c.Range)
	case "gp":
		return mcversi.NewStandard(setting, c.Range)
	case "random":
		return mcversi.NewRandom(setting, c.Range)
	}
	return ring.New(setting)
}

// Choices returns each generator at each of its ranges.
func Choices() []Choice {
	choices := []Choice{{Generator: Generators[0]}}
	for _, name := range Generators[1:] {
		for _, kibibytes := range Ranges {
			choices = append(choices, Choice{name, kibibytes})
		}
	}
	return choices
}
