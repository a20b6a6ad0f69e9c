package target

import (
	"errors"

	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
)

func (c *compiled) Recorder(litmus.Arch) (script.Device, error) { return nil, errors.ErrUnsupported }
