package farm_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/cli"
	"github.com/concord-verify/concord/internal/proc"
)

// role tells a copy of the test binary what it is.
const role = "FARM_TEST_ROLE"

func TestMain(m *testing.M) {
	if os.Getenv(role) == "concord" {
		os.Exit(int(cli.Main(os.Args)))
	}
	os.Exit(m.Run())
}

// isolated reports whether the test has namespaces of its own. If not, it runs
// the test again in some. There Slurm has no network but a loopback interface,
// and all that it starts dies with the test.
func isolated(t *testing.T) bool {
	if os.Getenv(role) == "cluster" {
		return true
	}
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin")
	for _, program := range []string{"slurmctld", "slurmd", "sbatch", "munged", "unshare", "ip", "ss", "hostname"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s; Debian's packages are slurm-wlm, munge and iproute2", program)
		}
	}
	if os.Getuid() != 0 {
		t.Skip("needs root, for slurmd and a network namespace")
	}
	unshare := []string{"--net", "--uts", "--pid", "--mount-proc", "--kill-child"}
	if output, err := exec.Command("unshare", append(unshare, "true")...).CombinedOutput(); err != nil {
		t.Skipf("needs namespaces: %s", output)
	}
	var output strings.Builder
	cmd := exec.Command("unshare", append(unshare, os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", "-test.parallel=8", "-test.timeout=5m")...)
	cmd.Env, cmd.Stdout = append(os.Environ(), role+"=cluster"), &output
	child, err := proc.Start(t.Context(), cmd)
	if err != nil {
		t.Fatal(err)
	}
	<-child.Done()
	if t.Log(output.String()); !child.Outcome().Success() {
		t.Error(child.Explain(nil))
	}
	return false
}

const configuration = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=%[2]s
AuthInfo=socket=%[1]s/munge
StateSaveLocation=%[1]s
SlurmdSpoolDir=%[1]s
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
SlurmctldLogFile=%[1]s/slurmctld.log
SlurmdLogFile=%[1]s/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
MessageTimeout=60
NodeName=localhost NodeAddr=127.0.0.1 CPUs=32
PartitionName=usual Nodes=localhost Default=YES PriorityTier=1
PartitionName=urgent Nodes=localhost PriorityTier=2
`

// startCluster starts a Slurm of one node, which commands then find through the environment.
func startCluster(t *testing.T) {
	// The C library resolves no name on a host whose only address is 127.0.0.1.
	must(t, "sh", "-ec", "hostname localhost; ip link set lo up; ip address add 127.0.0.2/8 dev lo")
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	write(t, in("slurm.conf"), fmt.Sprintf(configuration, dir, me.Username), 0o644)
	write(t, in("cgroup.conf"), "CgroupPlugin=cgroup/v1\n", 0o644)
	write(t, in("munge.key"), rand.Text()+rand.Text(), 0o600)
	t.Setenv("SLURM_CONF", in("slurm.conf"))
	daemon := func(program string, args ...string) {
		child, err := proc.Start(t.Context(), exec.Command(program, args...))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			if child.Kill(); t.Failed() {
				t.Log(child.Explain(nil))
			}
		})
	}
	// With --force, munged accepts a folder that only its owner can enter.
	daemon("munged", "--foreground", "--force", "--socket="+in("munge"), "--key-file="+in("munge.key"), "--pid-file="+in("munge.pid"), "--seed-file="+in("munge.seed"))
	await(t, "munge's socket", func() bool { _, err := os.Stat(in("munge")); return err == nil })
	daemon("slurmctld", "-D")
	daemon("slurmd", "-D", "-N", "localhost")
	await(t, "an idle node", func() bool {
		state, _ := exec.Command("sinfo", "--noheader", "--partition=usual", "--format=%t").Output()
		return string(state) == "idle\n"
	})
	listeners := strings.Split(must(t, "ss", "--no-header", "--listening", "--numeric", "--tcp", "--udp"), "\n")
	if len(listeners) != 2 || slices.ContainsFunc(listeners, func(line string) bool { return !strings.Contains(line, " 127.0.0.1:") }) {
		t.Fatalf("want two listeners at 127.0.0.1, got %q", listeners)
	}
}

func must(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v: %s", program, args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func write(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, isThere func() bool) {
	t.Helper()
	for start := time.Now(); !isThere(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 90*time.Second {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
