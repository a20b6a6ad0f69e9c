# The Debian package. `go run ./packaging` sets the variables.
name: concord
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: devel
priority: optional
maintainer: The concord authors
homepage: https://github.com/concord-verify/concord
license: MIT
description: |-
  find ordering and instruction bugs in processors
  concord tests silicon, RTL, simulators and emulators. It runs litmus tests,
  checks recorded traces, and compares RISC-V cores in lock-step. It reads the
  files of herdtools7, Axe and NEMU's DiffTest.
suggests: [qemu-user, qemu-system-misc, gcc-riscv64-linux-gnu, make]
umask: 0o022
contents:
  - {src: "${STAGE}/concord", dst: /usr/bin/concord, expand: true, file_info: {mode: 0755}}
  - {src: "${STAGE}/concord.1.gz", dst: /usr/share/man/man1/concord.1.gz, expand: true}
  - {src: "${STAGE}/completion/concord.bash", dst: /usr/share/bash-completion/completions/concord, expand: true}
  - {src: "${STAGE}/completion/concord.zsh", dst: /usr/share/zsh/vendor-completions/_concord, expand: true}
  - {src: "${STAGE}/completion/concord.fish", dst: /usr/share/fish/vendor_completions.d/concord.fish, expand: true}
  - {src: "${STAGE}/*.md", dst: /usr/share/doc/concord/, expand: true}
  - {src: "${STAGE}/docs", dst: /usr/share/doc/concord/docs, expand: true}
  - {src: "${STAGE}/LICENSE", dst: /usr/share/doc/concord/copyright, expand: true}
