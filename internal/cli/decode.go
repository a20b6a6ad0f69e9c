package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/bare"
)

func (a *app) decodeCommand() *cli.Command {
	return &cli.Command{
		Name: "decode", Usage: "turn the console output or memory dump of a bare-metal image into a log", ArgsUsage: "FILE...",
		Action: func(_ context.Context, cmd *cli.Command) error {
			if !cmd.Args().Present() {
				return errors.New("decode needs what was saved of an image's output")
			}
			for _, path := range cmd.Args().Slice() {
				a.decode(path)
			}
			return nil
		},
	}
}

func (a *app) decode(path string) {
	transcripts, err := bare.ReadCapture(path)
	for i, t := range transcripts {
		a.stdout.Write(t.Output)
		if len(t.Errors) > 0 {
			a.say("%s", t.Errors[:len(t.Errors)-1])
		}
		if trouble := t.Whole(); trouble != nil && (err == nil || i < len(transcripts)-1) {
			a.fail(fmt.Errorf("%s: %w", path, trouble))
		}
		if t.Status != 0 {
			a.say("%s: the image ended with %s", path, t.Verdict())
			a.raise(Status(t.Status))
		}
	}
	if err != nil {
		a.fail(err)
	}
}
