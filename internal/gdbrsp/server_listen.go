package gdbrsp

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Accept waits for one connection at a port of the loopback interface, such as
// 1234, :1234 or tcp::1234, or else at the path of a Unix socket. It calls
// listening with what GDB's `target remote` should be given.
func Accept(ctx context.Context, address string, listening func(address string)) (net.Conn, error) {
	network, address, err := endpoint(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	listening(listener.Addr().String())
	conn, err := listener.Accept()
	return conn, cmp.Or(ctx.Err(), err)
}

// endpoint returns what net.Listen takes for an address.
func endpoint(address string) (network, _ string, _ error) {
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		return "unix", path, nil
	}
	host, port, err := net.SplitHostPort(strings.TrimPrefix(address, "tcp:"))
	if err != nil {
		port = strings.TrimPrefix(address, "tcp:")
	}
	if _, err := strconv.Atoi(port); err != nil {
		return "unix", address, nil
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if !net.ParseIP(host).IsLoopback() {
		return "", "", fmt.Errorf("%s is not the loopback interface; reach a remote machine through ssh -L", host)
	}
	return "tcp", net.JoinHostPort(host, port), nil
}
