package gdbrsp

import (
	"context"
	"net"
	"time"
)

// Dial connects to a stub at an address that Accept would take. It keeps trying
// for a moment, since a stub that a script has just started may not listen yet.
func Dial(ctx context.Context, address string, patience time.Duration) (net.Conn, error) {
	network, address, err := endpoint(address)
	if err != nil {
		return nil, err
	}
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, network, address)
		if err == nil || ctx.Err() != nil || time.Since(start) > min(patience, 2*time.Second) {
			return conn, err
		}
	}
}
