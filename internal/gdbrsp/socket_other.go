//go:build !linux

package gdbrsp

import (
	"context"
	"net"
	"time"
)

func (e endpoint) network() string {
	if e.port.IsValid() {
		return "tcp"
	}
	return "unix"
}

func (e endpoint) accept(ctx context.Context, listening func(address string)) (Socket, error) {
	listener, err := net.Listen(e.network(), e.String())
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	listening(listener.Addr().String())
	return listener.Accept()
}

func (e endpoint) dial(ctx context.Context, patience time.Duration) (Socket, error) {
	return (&net.Dialer{Timeout: patience}).DialContext(ctx, e.network(), e.String())
}
