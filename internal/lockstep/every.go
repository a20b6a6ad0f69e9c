package lockstep

import "errors"

func (s *Session) checkEvery() error { return errors.New("unsupported: -every") }

func (r *run) leap() error { return r.checkEvery() }
