package model_test

import (
	"testing"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/litmus"
)

func load(t testing.TB, options model.Options) *model.Model {
	t.Helper()
	options.Unroll = max(options.Unroll, model.DefaultUnroll)
	m, err := model.Load(options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func resolve(t testing.TB, path, text string) *litmus.Program {
	t.Helper()
	test, err := litmus.Parse(path, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	p, err := test.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return p
}
