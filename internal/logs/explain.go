package logs

import (
	"context"
	"strings"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/litmus"
)

// explain says why the model forbids the first few states that only the
// subject has. The verdict stands where it cannot.
func (j *Judge) explain(ctx context.Context, test litmus.Test, c *Comparison) {
	c.Why = make([]*model.Explanation, min(len(c.More), model.MostExplanations))
	for i := range c.Why {
		// The items of a state are the atoms of a condition that only it satisfies.
		state := string(c.Subject.AppendState(nil, c.More[i], false))
		if test.SetCondition(test.File, 0, "exists "+strings.ReplaceAll(state, ";", ` /\`)+" true") != nil {
			continue
		}
		program, err := test.Resolve()
		if err != nil {
			continue
		}
		ctx, cancel := j.limit(ctx)
		if e, err := j.Model.ExplainCondition(ctx, program); err == nil && e.Verdict == model.Forbidden {
			c.Why[i], e.Subject = e, state
		}
		cancel()
	}
}
