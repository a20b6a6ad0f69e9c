"""concord's default system for gem5: out-of-order x86 cores on a Garnet mesh,
kept coherent by Ruby's MESI_Two_Level. Each tile has a core with its L1, a bank
of the L2, and a directory with its share of memory.

It is an ordinary script, and needs nothing but the binary:

    gem5.opt system.py [--cores N] PROGRAM
"""

import argparse

import m5
from m5.defines import buildEnv
from m5.objects import *

LINE_BITS = 6
MEMORY = "512MiB"


def plug(controller, network, sends, receives):
    """Gives a controller its queues to and from the network."""
    for name in sends.split():
        setattr(controller, name, MessageBuffer(out_port=network.in_port))
    for name in receives.split():
        setattr(controller, name, MessageBuffer(in_port=network.out_port))


def new_core(tile, process):
    core = X86O3CPU(cpu_id=tile, workload=process, numROBEntries=40, LQEntries=32, SQEntries=32)
    core.createThreads()
    core.createInterruptController()
    return core


def new_l1(tile, tile_bits, ruby):
    l1 = L1Cache_Controller(
        version=tile,
        ruby_system=ruby,
        L1Icache=RubyCache(size="32KiB", assoc=4, is_icache=True),
        L1Dcache=RubyCache(size="32KiB", assoc=4),
        l2_select_num_bits=tile_bits,
        send_evictions=True,  # without them, a core cannot keep its loads in order
        prefetcher=RubyPrefetcher(),
        transitions_per_cycle=4,
        mandatoryQueue=MessageBuffer(),
        optionalQueue=MessageBuffer(),
    )
    l1.sequencer = RubySequencer(version=tile, ruby_system=ruby, dcache=l1.L1Dcache, deadlock_threshold=25_000)
    plug(l1, ruby.network, "requestFromL1Cache responseFromL1Cache unblockFromL1Cache", "requestToL1Cache responseToL1Cache")
    return l1


def new_l2(tile, tile_bits, ruby):
    l2 = L2Cache_Controller(
        version=tile,
        ruby_system=ruby,
        L2cache=RubyCache(size="128KiB", assoc=4, start_index_bit=LINE_BITS + tile_bits),
        # Each is 13 more than its default, which keeps the races between them.
        l2_response_latency=15,
        to_l1_latency=14,
        transitions_per_cycle=4,
    )
    plug(l2, ruby.network, "DirRequestFromL2Cache L1RequestFromL2Cache responseFromL2Cache", "unblockToL2Cache L1RequestToL2Cache responseToL2Cache")
    return l2


def new_directory(tile, tile_bits, ruby):
    share = AddrRange(0, size=MEMORY, intlvHighBit=LINE_BITS + tile_bits - 1, intlvBits=tile_bits, intlvMatch=tile)
    directory = Directory_Controller(
        version=tile,
        ruby_system=ruby,
        addr_ranges=[share],
        directory=RubyDirectoryMemory(),
        requestToMemory=MessageBuffer(),
        responseFromMemory=MessageBuffer(),
    )
    directory.ram = SimpleMemory(range=share, latency="35ns", latency_var="30ns", port=directory.memory_out_port)
    plug(directory, ruby.network, "responseFromDir", "requestToDir responseToDir")
    return directory


def lay_mesh(network, tiles, rows):
    """Gives each tile a router. The weights send a message along its row first."""
    columns = len(tiles) // rows
    network.num_rows = rows
    network.routers = routers = [GarnetRouter(router_id=i) for i in range(len(tiles))]
    ends = [(parts[kind], router) for kind in range(3) for parts, router in zip(tiles, routers)]
    network.ext_links = [GarnetExtLink(link_id=i, ext_node=part, int_node=router) for i, (part, router) in enumerate(ends)]
    network.netifs = [GarnetNetworkInterface(id=i) for i in range(len(ends))]

    links = []

    def join(a, b, towards, back, weight):
        for source, sink, leaves, enters in (a, b, towards, back), (b, a, back, towards):
            links.append(GarnetIntLink(
                link_id=len(ends) + len(links), weight=weight,
                src_node=routers[source], src_outport=leaves, dst_node=routers[sink], dst_inport=enters,
            ))

    for tile in range(len(tiles)):
        if (tile + 1) % columns:
            join(tile, tile + 1, "East", "West", 1)
        if tile + columns < len(tiles):
            join(tile, tile + columns, "North", "South", 2)
    network.int_links = links


def new_system(cores, program):
    system = System(mem_mode="timing", mem_ranges=[AddrRange(MEMORY)], workload=SEWorkload.init_compatible(program))
    system.clk_domain = SrcClockDomain(clock="2GHz", voltage_domain=VoltageDomain())
    process = Process(cmd=[program])
    system.cpu = [new_core(tile, process) for tile in range(cores)]

    system.ruby = ruby = RubySystem(num_of_sequencers=cores, number_of_virtual_networks=3)
    ruby.network = GarnetNetwork(ruby_system=ruby, topology="mesh", number_of_virtual_networks=3)
    tile_bits = cores.bit_length() - 1
    ruby.l1 = [new_l1(tile, tile_bits, ruby) for tile in range(cores)]
    ruby.l2 = [new_l2(tile, tile_bits, ruby) for tile in range(cores)]
    ruby.directory = [new_directory(tile, tile_bits, ruby) for tile in range(cores)]
    lay_mesh(ruby.network, list(zip(ruby.l1, ruby.l2, ruby.directory)), rows=2 ** (tile_bits // 2))
    for core, l1 in zip(system.cpu, ruby.l1):
        l1.sequencer.connectCpuPorts(core)

    system.loader = RubyPortProxy(ruby_system=ruby)
    system.system_port = system.loader.in_ports
    return system


parser = argparse.ArgumentParser()
parser.add_argument("--cores", type=int, default=8, choices=[2, 4, 8, 16, 32, 64])
parser.add_argument("program")
arguments = parser.parse_args()
if not buildEnv.get("USE_X86_ISA") or buildEnv.get("PROTOCOL") != "MESI_Two_Level":
    raise SystemExit("the default system needs a gem5 built for X86 with MESI_Two_Level; -gem5-script gives another")

root = Root(full_system=False, system=new_system(arguments.cores, arguments.program))
m5.instantiate()
print(m5.simulate().getCause())
