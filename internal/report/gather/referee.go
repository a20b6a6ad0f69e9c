package gather

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/concord-verify/concord/internal/logs"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/litmus"
)

// A referee judges the results that have no verdict. It is safe for concurrent use.
type referee struct {
	logs.Judge
	// overrules is set if it also judges those that have one.
	overrules  bool
	tests      testsByName
	unreadable map[string]error
}

func newReferee(o Options, in *Inputs) (*referee, error) {
	m, err := model.Load(o.Model.ForDevices())
	return &referee{logs.Judge{Model: m, Timeout: o.Timeout}, o.Model.Name != "", in.tests, in.unreadable}, err
}

// review gives a test a verdict if it needs one, and pictures if its log has only words.
func (r *referee) review(ctx context.Context, t *test) {
	switch asks := t.Verdict == nil || r.overrules; {
	case asks && t.Recorded == nil:
		r.judge(ctx, t)
	case asks && (t.Verdict == nil || *t.Verdict == model.Allowed):
		t.Verdict, t.Doubt = new(model.Unknown), "it is judged by its recorded runs, which only `concord run` has"
	case t.logged != nil && slices.ContainsFunc(t.States, isForbidden):
		r.illustrate(ctx, t)
	}
}

func (r *referee) judge(ctx context.Context, t *test) {
	t.Model, t.Verdict, t.Doubt, t.Unseen, t.Allowed, t.why = "", new(model.Unknown), "", nil, 0, nil
	for i := range t.States {
		t.States[i].Verdict, t.States[i].Explanation = nil, nil
	}
	c, err := r.compare(ctx, t)
	if err != nil {
		t.Doubt = err.Error()
		return
	}
	// What the model lacks is forbidden only if nothing else is in doubt.
	if c.Verdict == logs.Violation {
		t.Verdict = new(model.Forbidden)
	} else if t.Doubt = c.Reason; c.Verdict == logs.Agree {
		t.Verdict = new(model.Allowed)
	}
	if !c.Comparable() {
		return
	}
	if c.HashDiffers && c.Verdict == logs.Unjudged {
		t.Doubt = "it shows a state that the model lacks, but the test at hand has another hash and may not be the one that ran"
	}
	t.Model, t.States = c.Reference.File, statesOf(c.Subject)
	t.AllowAll()
	places := placesOf(t.States)
	for i, extra := range c.More {
		s := &t.States[places[string(c.Subject.AppendState(nil, extra, false))]]
		if s.Verdict = t.Verdict; i < len(c.Why) {
			s.Explanation = c.Why[i]
		}
	}
	for _, s := range c.Fewer {
		t.Unseen = append(t.Unseen, string(c.Reference.AppendState(nil, s, false)))
	}
}

// illustrate adds the model's executions to the states that a log says it forbids.
func (r *referee) illustrate(ctx context.Context, t *test) {
	again := &test{Record: t.Record, logged: t.logged}
	again.States = slices.Clone(t.States)
	if r.judge(ctx, again); again.Model != t.Model {
		return
	}
	places := placesOf(t.States)
	for _, s := range again.States {
		if i, ok := places[s.State]; ok && isForbidden(t.States[i]) {
			t.States[i].Explanation = s.Explanation
		}
	}
}

// compare holds a result against the tests of its name that were given, or else the one that it quotes.
func (r *referee) compare(ctx context.Context, t *test) (c logs.Comparison, err error) {
	result, err := t.histogram()
	if err != nil {
		return c, err
	}
	tests := slices.Clip(r.tests[t.Name])
	isSame := func(given *litmus.Test) bool { return given.Hash() == t.Hash }
	if t.Source == "" || slices.ContainsFunc(tests, isSame) {
		if tests == nil {
			return c, cmp.Or(r.unreadable[t.Name], errors.New("its test is not at hand; add the folder of the .litmus files to the command"))
		}
		return r.Result(ctx, result, tests), nil
	}
	quoted, err := litmus.Parse(t.File, []byte(t.Source))
	if err != nil {
		return c, err
	}
	c = r.Result(ctx, result, []*litmus.Test{quoted})
	// The lines of a quoted test are not those of its file.
	for _, why := range c.Why {
		if why != nil && why.Execution != nil {
			for i := range why.Execution.Events {
				why.Execution.Events[i].Line = 0
			}
		}
	}
	return c, nil
}

// histogram returns the result as a log would hold it.
func (t *test) histogram() (*logs.Result, error) {
	if t.logged != nil {
		return t.logged, nil
	}
	lines := make([]logs.Line, len(t.States))
	for i, s := range t.States {
		lines[i] = logs.Line{State: s.State, Count: s.Count, Hit: s.Hit}
	}
	result, err := logs.Histogram(lines...)
	if err == nil {
		result.Name, result.Hash = t.Name, t.Hash
	}
	return result, err
}

// placesOf returns the index of each state.
func placesOf(states []runlog.State) map[string]int {
	places := make(map[string]int, len(states))
	for i, s := range states {
		places[s.State] = i
	}
	return places
}
