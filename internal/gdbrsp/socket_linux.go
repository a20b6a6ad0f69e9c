package gdbrsp

// Package net would link concord to the C library, for a resolver that the
// loopback interface has no need of. So this file makes its own sockets.

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const socketFlags = unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC

// open returns a socket of the endpoint's family, and its address.
func (e endpoint) open() (fd int, address unix.Sockaddr, err error) {
	family := unix.AF_UNIX
	switch ip, port := e.port.Addr(), int(e.port.Port()); {
	case ip.Is4():
		family, address = unix.AF_INET, &unix.SockaddrInet4{Addr: ip.As4(), Port: port}
	case ip.Is6():
		family, address = unix.AF_INET6, &unix.SockaddrInet6{Addr: ip.As16(), Port: port}
	default:
		address = &unix.SockaddrUnix{Name: e.path}
	}
	if fd, err = unix.Socket(family, unix.SOCK_STREAM|socketFlags, 0); err == nil && family != unix.AF_UNIX {
		// An accepted connection inherits these. It works without them, if slowly.
		_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	}
	return fd, address, err
}

func (e endpoint) accept(ctx context.Context, listening func(address string)) (_ Socket, err error) {
	defer e.blame("listen at", &err)
	fd, address, err := e.open()
	if err != nil {
		return nil, err
	}
	listener := os.NewFile(uintptr(fd), e.String())
	defer listener.Close()
	if err := unix.Bind(fd, address); err != nil {
		return nil, err
	}
	if e.path != "" {
		defer os.Remove(e.path)
	}
	if err := unix.Listen(fd, 1); err != nil {
		return nil, err
	}
	switch bound, _ := unix.Getsockname(fd); bound := bound.(type) { // port 0 has become a free one
	case *unix.SockaddrInet4:
		e.port = netip.AddrPortFrom(e.port.Addr(), uint16(bound.Port))
	case *unix.SockaddrInet6:
		e.port = netip.AddrPortFrom(e.port.Addr(), uint16(bound.Port))
	}
	listening(e.String())

	var connection int
	if err := await(ctx, fd, func() (err error) {
		connection, _, err = unix.Accept4(fd, socketFlags)
		return err
	}); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(connection), e.String()), nil
}

func (e endpoint) dial(ctx context.Context, patience time.Duration) (_ Socket, err error) {
	defer e.blame("connect to", &err)
	fd, address, err := e.open()
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(fd), e.String())
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	if err := await(ctx, fd, func() error { return unix.Connect(fd, address) }); err != nil {
		socket.Close()
		return nil, err
	}
	return socket, nil
}

// await repeats a call on a socket for as long as it would have to wait.
func await(ctx context.Context, fd int, call func() error) error {
	const pause = 100 // milliseconds between looks at the context
	for ctx.Err() == nil {
		events := int16(unix.POLLIN)
		switch err := call(); err {
		case unix.EINPROGRESS, unix.EALREADY:
			events = unix.POLLOUT
		case unix.EAGAIN, unix.EINTR, unix.ECONNABORTED:
		default:
			return err
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: events}}, pause) // the call says what went wrong
	}
	return ctx.Err()
}

func (e endpoint) blame(verb string, err *error) {
	if *err != nil {
		*err = fmt.Errorf("cannot %s %s: %w", verb, e, *err)
	}
}
