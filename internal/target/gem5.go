package target

import (
	"context"

	"github.com/concord-verify/concord/internal/target/gem5"
	"github.com/concord-verify/concord/litmus"
)

func openGem5(program string, options Options) (Target, error) {
	g, err := gem5.New(program, options.Gem5)
	if err != nil {
		return nil, err
	}
	ctx, t := context.TODO(), onPlatform(g, options)
	if err := g.Start(ctx, t.Config(), func() error { return nil }); err != nil {
		return nil, err
	}
	return t, nil
}

func listGem5() []Info {
	info := Info{Name: "gem5", Summary: "gem5.opt from PATH; gem5:PATH names another", Archs: []string{}, Cores: gem5.DefaultCores, Coverage: true}
	if _, err := gem5.Find(""); err != nil {
		info.Lacks = err.Error()
	} else {
		info.Archs = []string{litmus.X86.String(), litmus.X86_64.String()}
	}
	return []Info{info}
}
