package gdbrsp

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

// A Socket is a connection.
type Socket interface {
	io.ReadWriteCloser
	SetReadDeadline(time.Time) error
}

// Accept waits for one connection at a port of the loopback interface, such as
// 1234, :1234 or tcp::1234, or else at the path of a Unix socket. It calls
// listening with what GDB's `target remote` should be given.
func Accept(ctx context.Context, address string, listening func(address string)) (Socket, error) {
	e, err := parseEndpoint(address)
	if err != nil {
		return nil, err
	}
	socket, err := e.accept(ctx, listening)
	return socket, cmp.Or(ctx.Err(), err)
}

// Dial connects to a stub at an address that Accept would take. It keeps trying
// for a moment, since a stub that a script has just started may not listen yet.
func Dial(ctx context.Context, address string, patience time.Duration) (Socket, error) {
	e, err := parseEndpoint(address)
	if err != nil {
		return nil, err
	}
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		socket, err := e.dial(ctx, patience)
		if err == nil || ctx.Err() != nil || time.Since(start) > min(patience, 2*time.Second) {
			return socket, err
		}
	}
}

// An endpoint is a port of the loopback interface, or else a path.
type endpoint struct {
	port netip.AddrPort
	path string
}

func parseEndpoint(address string) (endpoint, error) {
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		return endpoint{path: path}, nil
	}
	rest := strings.TrimPrefix(address, "tcp:")
	colon := strings.LastIndexByte(rest, ':')
	port, err := strconv.Atoi(rest[colon+1:])
	if err != nil {
		return endpoint{path: address}, nil
	}
	host := strings.Trim(rest[:max(colon, 0)], "[]")
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	ip, _ := netip.ParseAddr(host)
	switch {
	case !ip.IsLoopback():
		return endpoint{}, fmt.Errorf("%s is not the loopback interface; reach a remote machine through ssh -L", host)
	case port != int(uint16(port)):
		return endpoint{}, fmt.Errorf("%d is not a port", port)
	}
	return endpoint{port: netip.AddrPortFrom(ip.Unmap(), uint16(port))}, nil
}

func (e endpoint) String() string {
	if e.port.IsValid() {
		return e.port.String()
	}
	return e.path
}
