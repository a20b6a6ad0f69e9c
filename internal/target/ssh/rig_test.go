package ssh_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/proc"
)

// A server is an sshd on loopback, with keys of its own and a noisy profile. Its
// configuration file calls it board.
type server struct {
	dir    string
	config string
	// temporary is the TMPDIR of its sessions.
	temporary string

	listener net.Listener
	isFrozen atomic.Bool
	mutex    sync.Mutex
	open     []net.Conn
}

// newServer starts one whose sessions first run some shell commands.
func newServer(t *testing.T, profile string) *server {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("these tests run X86_64 tests on this machine")
	}
	const sshd = "/usr/sbin/sshd"
	for _, program := range []string{sshd, "ssh", "ssh-keygen"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
	if os.Getuid() == 0 {
		check(t, os.MkdirAll("/run/sshd", 0o755)) // root's sshd insists on it
	}
	s := &server{dir: t.TempDir(), temporary: t.TempDir()}
	for _, key := range []string{"host", "user"} {
		check(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(s.dir, key)).Run())
	}
	hostKey, err := os.ReadFile(filepath.Join(s.dir, "host.pub"))
	check(t, err)
	s.listener, err = net.Listen("tcp", "127.0.0.1:0")
	check(t, err)

	s.write(t, "known_hosts", "board "+string(hostKey))
	s.write(t, "banner", "Authorised users only\n")
	s.write(t, "profile", fmt.Sprintf("export TMPDIR=%s\necho 'Linux sparc 3'; echo mail >&2; printf 'no end of line'\n%s\neval \"$SSH_ORIGINAL_COMMAND\"\n", s.temporary, profile))
	s.write(t, "sshd_config", fmt.Sprintf("HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nBanner %[1]s/banner\nForceCommand sh %[1]s/profile\n"+
		"StrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\n", s.dir))
	s.config = s.write(t, "config", fmt.Sprintf("Host board\nHostName 127.0.0.1\nPort %[2]d\nHostKeyAlias board\nUserKnownHostsFile %[1]s/known_hosts\n"+
		"GlobalKnownHostsFile /dev/null\nIdentityFile %[1]s/user\nIdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\nKexAlgorithms curve25519-sha256\nRequestTTY force\n",
		s.dir, s.listener.Addr().(*net.TCPAddr).Port))

	t.Cleanup(s.unplug)
	go func() {
		for {
			conn, err := s.listener.Accept()
			if err != nil {
				return
			}
			go s.serve(conn, exec.Command(sshd, "-i", "-e", "-f", filepath.Join(s.dir, "sshd_config")))
		}
	}()
	return s
}

// serve stands between a client and its sshd, so that a test can cut or freeze the line.
func (s *server) serve(conn net.Conn, sshd *exec.Cmd) {
	defer conn.Close()
	s.mutex.Lock()
	s.open = append(s.open, conn)
	s.mutex.Unlock()
	ours, theirs, err := proc.SocketPair()
	if err != nil {
		return
	}
	sshd.Stdin, sshd.Stdout = theirs, theirs
	err = sshd.Start()
	if theirs.Close(); err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(ours, conn)
		ours.Close()
	}()
	_, _ = io.Copy(unlessFrozen{conn, &s.isFrozen}, ours)
	_ = sshd.Wait()
}

type unlessFrozen struct {
	to       io.Writer
	isFrozen *atomic.Bool
}

func (u unlessFrozen) Write(data []byte) (int, error) {
	if u.isFrozen.Load() {
		return len(data), nil
	}
	return u.to.Write(data)
}

// cut drops all connections.
func (s *server) cut() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, conn := range s.open {
		conn.Close()
	}
}

// unplug also takes no new ones.
func (s *server) unplug() {
	s.listener.Close()
	s.cut()
}

func (s *server) write(t *testing.T, name, text string) (path string) {
	path = filepath.Join(s.dir, name)
	check(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

// processes counts those of its sessions.
func (s *server) processes() (n int) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if environment, _ := os.ReadFile(file); bytes.Contains(environment, []byte("TMPDIR="+s.temporary+"\x00")) {
			n++
		}
	}
	return n
}

// expectNothingLeft waits for the sessions to end, with no file left behind.
func (s *server) expectNothingLeft(t *testing.T) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); s.processes() > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("a process is left on the host")
		}
	}
	if files, _ := os.ReadDir(s.temporary); len(files) > 0 {
		t.Errorf("%s is left on the host", files[0].Name())
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
