package gdbrsp

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestSocketsConnect(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	for _, address := range []string{"0", "tcp::0", "localhost:0", path, "unix:" + path} {
		var client Socket
		server, err := Accept(t.Context(), address, func(address string) {
			var err error
			if client, err = Dial(t.Context(), address, time.Minute); err != nil {
				t.Fatal(err)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		_ = server.SetReadDeadline(time.Now().Add(time.Millisecond))
		if _, err := server.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s: a read of nothing gives %v", address, err)
		}
		io.WriteString(server, "+")
		server.Close()
		if text, err := io.ReadAll(client); string(text) != "+" || err != nil {
			t.Errorf("%s: read %q, %v", address, text, err)
		}
		client.Close()
	}
}

func TestAcceptEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var port string
	if _, err := Accept(ctx, "0", func(address string) { port = address; cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := Dial(t.Context(), port, 50*time.Millisecond); err == nil {
		t.Errorf("%s is still open", port)
	}
}

func TestEndpointsAreLocal(t *testing.T) {
	for address, want := range map[string]string{
		"1234": "127.0.0.1:1234", ":1": "127.0.0.1:1", "tcp::1": "127.0.0.1:1", "localhost:1": "127.0.0.1:1",
		"[::1]:1": "[::1]:1", "unix:1": "1", "a/b": "a/b", "0.0.0.0:1": "", "board:1": "", "65536": "",
	} {
		if got, err := parseEndpoint(address); got.String() != want || (err != nil) != (want == "") {
			t.Errorf("%s is %s, %v; want %s", address, got, err, want)
		}
	}
}
