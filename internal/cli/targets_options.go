package cli

import (
	"errors"
	"strings"

	"github.com/concord-verify/concord/internal/target/gem5"
	"github.com/concord-verify/concord/internal/target/ssh"
)

func gem5Options(o *gem5.Options) []option {
	return []option{
		{"gem5-set", "NAME=VALUE", "set a parameter wherever it is, or by its path, as in system.cpu[0].LQEntries=8", appendSetting(&o.Settings)},
		{"gem5-script", "FILE", "your own configuration script", setText(&o.Script)},
		{"gem5-arg", "WORD", "an argument of the script, such as --cores=4 for the default one", appendText(&o.Arguments)},
		{"gem5-isa", "ISA", "x86, arm or riscv, for a gem5 that has several", setWord(&o.ISA, gem5.ISAs...)},
		{"gem5-dir", "DIR", "keep the script, gem5's config.ini and its messages there", setText(&o.Folder)},
		{"gem5-timeout", "TIME", "how long gem5 may show no sign of life (default 2m)", setDuration(&o.Timeout)},
	}
}

func sshOptions(o *ssh.Options) []option {
	return []option{
		{"ssh-config", "FILE", "ssh's configuration file, in place of your own", setText(&o.Config)},
		{"ssh-option", "NAME=VALUE", "an option of ssh, as for its -o", appendSetting(&o.Settings)},
		{"ssh-timeout", "TIME", "how long the host may show no sign of life (default 1m)", setDuration(&o.Timeout)},
	}
}

func appendSetting(target *[]string) func(string) error {
	return func(text string) error {
		if strings.Index(text, "=") < 1 {
			return errors.New("expected NAME=VALUE")
		}
		return appendText(target)(text)
	}
}
