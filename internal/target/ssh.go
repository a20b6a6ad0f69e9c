package target

import (
	"context"

	"github.com/concord-verify/concord/internal/target/ssh"
	"github.com/concord-verify/concord/litmus"
)

func openSSH(ctx context.Context, name string, options Options) (Target, error) {
	host, err := ssh.Open(ctx, name, options.SSH, options.Config.CPUs)
	if err != nil {
		return nil, err
	}
	return onPlatform(host, options), nil
}

func listSSH() []Info {
	info := Info{Name: "ssh:HOST", Summary: "another Linux machine, through your own ssh", Archs: []string{}}
	if _, err := ssh.Find(); err != nil {
		info.Lacks = err.Error()
	} else {
		for arch := litmus.X86; arch <= litmus.RISCV; arch++ {
			info.Archs = append(info.Archs, arch.String())
		}
	}
	return []Info{info}
}
