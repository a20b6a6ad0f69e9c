// Concord finds ordering and instruction bugs in processors.
package main

import (
	"os"

	"github.com/concord-verify/concord/internal/cli"
)

func main() { os.Exit(int(cli.Main(os.Args))) }
