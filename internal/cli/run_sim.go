package cli

import (
	"fmt"

	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/internal/uarch"
)

// simulatorOptions returns the flags that only a simulator takes.
func simulatorOptions(o *sim.Options) []option {
	o.Parameters = map[string]int{}
	options := []option{
		{"executions", "", "show an execution, with its rf and co, for every state", setBool(&o.Executions)},
		{"messages", "", "show the protocol's messages for the lines of each such execution", setBool(&o.Messages)},
	}
	for _, p := range uarch.Parameters {
		options = append(options, option{p.Name, "N", fmt.Sprintf("%s (default %d)", p.Usage, p.Default), func(text string) error {
			var value int
			err := setCount(&value, p.Low, p.High)(text)
			o.Parameters[p.Name] = value
			return err
		}})
	}
	return options
}
