package board

import (
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/device"
)

// The handles of the nodes that others refer to.
const (
	hartHandle = iota + 1
	plicHandle
	finisherHandle
)

// bindings holds the node name and the compatible strings of the kinds that a device tree shows.
var bindings = map[Kind][]string{
	CLINT:     {"clint", "sifive,clint0", "riscv,clint0"},
	Finisher:  {"test", "sifive,test1", "sifive,test0", "syscon"},
	PLIC:      {"plic", "sifive,plic-1.0.0", "riscv,plic0"},
	RTC:       {"rtc", "google,goldfish-rtc"},
	UART16550: {"serial", "ns16550a"},
	UARTLite:  {"serial", "xlnx,xps-uartlite-1.00.a"},
	Virtio:    {"virtio_mmio", "virtio,mmio"},
}

func nodeName(p Placement) string { return fmt.Sprintf("%s@%x", bindings[p.Kind][0], p.Base) }

// Describe returns the device tree from which another simulator builds this machine, given its own ISA string.
func (b *Board) Describe(isa string) []byte { return b.describeAs(isa, "", Range{}) }

// describe returns the board's device tree.
func (b *Board) describe(commandLine string, initrd Range) []byte {
	return b.describeAs(b.Hart.Config().ISA.String(), commandLine, initrd)
}

func (b *Board) describeAs(isa, commandLine string, initrd Range) []byte {
	t := new(tree)
	wideCells := func() {
		t.cells("#address-cells", 2)
		t.cells("#size-cells", 2)
	}
	t.node("", func() {
		wideCells()
		t.texts("compatible", "riscv-virtio")
		t.texts("model", "concord")
		t.node("chosen", func() { b.describeChoices(t, commandLine, initrd) })
		t.node(fmt.Sprintf("memory@%x", b.Map.RAM.Base), func() {
			t.texts("device_type", "memory")
			t.addresses("reg", b.Map.RAM.Base, b.Map.RAM.Size)
		})
		t.node("cpus", func() {
			t.cells("#address-cells", 1)
			t.cells("#size-cells", 0)
			t.cells("timebase-frequency", uint32(b.Map.Timebase))
			t.node("cpu@0", func() { describeHart(t, b.Hart.Config(), isa) })
		})
		if _, ok := b.Map.Find(Finisher); ok {
			describeSwitch(t, "poweroff", device.FinisherPass)
			describeSwitch(t, "reboot", device.FinisherReset)
		}
		t.node("soc", func() {
			wideCells()
			t.texts("compatible", "simple-bus")
			t.cells("ranges")
			for _, p := range b.Map.Devices {
				if bindings[p.Kind] != nil {
					t.node(nodeName(p), func() { describeDevice(t, p) })
				}
			}
		})
	})
	return t.blob()
}

func (b *Board) describeChoices(t *tree, commandLine string, initrd Range) {
	for _, p := range b.Map.Devices {
		if p.Kind == UART16550 || p.Kind == UARTLite {
			t.texts("stdout-path", "/soc/"+nodeName(p))
			break
		}
	}
	if commandLine != "" {
		t.texts("bootargs", commandLine)
	}
	if initrd.Size > 0 {
		t.addresses("linux,initrd-start", initrd.Base)
		t.addresses("linux,initrd-end", initrd.Base+initrd.Size)
	}
	// Linux would otherwise gather entropy from a clock that has none. The seed is fixed, so that runs repeat.
	t.texts("rng-seed", strings.Repeat("concord ", 4))
}

func describeHart(t *tree, config rv.Config, isa string) {
	t.texts("device_type", "cpu")
	t.cells("reg", 0)
	t.texts("status", "okay")
	t.texts("compatible", "riscv")
	t.cells("riscv,pmpregions", uint32(config.PMPEntries))
	t.cells("riscv,pmpgranularity", uint32(config.PMPGrain))
	t.texts("riscv,isa", isa)
	names := strings.Split(isa[len("rv64"):], "_")
	t.texts("riscv,isa-base", isa[:len("rv64i")])
	t.texts("riscv,isa-extensions", append(strings.Split(names[0], ""), names[1:]...)...)
	switch {
	case config.Paging == 0:
	case config.ISA.XLEN == 32:
		t.texts("mmu-type", "riscv,sv32")
	default:
		t.texts("mmu-type", fmt.Sprint("riscv,sv", config.Paging))
	}
	t.node("interrupt-controller", func() {
		t.texts("compatible", "riscv,cpu-intc")
		describeController(t, hartHandle)
	})
}

func describeController(t *tree, handle uint32) {
	t.cells("#address-cells", 0)
	t.cells("#interrupt-cells", 1)
	t.cells("interrupt-controller")
	t.cells("phandle", handle)
}

func describeSwitch(t *tree, name string, value uint32) {
	t.node(name, func() {
		t.texts("compatible", "syscon-"+name)
		t.cells("regmap", finisherHandle)
		t.cells("offset", 0)
		t.cells("value", value)
	})
}

func describeDevice(t *tree, p Placement) {
	drives := func(first, second rv.Cause) {
		t.cells("interrupts-extended", hartHandle, uint32(first.Number()), hartHandle, uint32(second.Number()))
	}
	t.texts("compatible", bindings[p.Kind][1:]...)
	t.addresses("reg", p.Base, p.Size)
	if p.IRQ != 0 {
		t.cells("interrupt-parent", plicHandle)
		t.cells("interrupts", uint32(p.IRQ))
	}
	switch p.Kind {
	case CLINT:
		drives(rv.MachineSoftware, rv.MachineTimer)
	case Finisher:
		t.cells("phandle", finisherHandle)
	case PLIC:
		drives(rv.MachineExternal, rv.SupervisorExternal)
		t.cells("riscv,ndev", device.Sources-1)
		describeController(t, plicHandle)
	case UART16550:
		t.cells("clock-frequency", 3686400)
		t.cells("reg-shift", uint32(p.Shift))
	}
}
