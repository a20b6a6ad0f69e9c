"""Serves concord's tests from inside gem5.

It runs a configuration script, and takes over when that first calls
m5.simulate. It boots the image once. Each test then runs in a fork of this
process, so all start from one state, run side by side, replay exactly, and
may crash gem5.

Requests and replies are lines of JSON on descriptor 3. process.go has their fields.
"""

import base64
import functools
import json
import os
import re
import resource
import runpy
import shutil
import signal
import sys
import tempfile
import time
import traceback

import _m5.stats
import m5
from m5.defines import buildEnv
from m5.objects import BaseCPU, Process, Root, SimObject

# What the image writes on its stream 2 when it wants a module. Other bytes show progress.
READY = b"?"
STEP = 50  # cycles between two looks at that stream
REST = 2000  # cycles in which the image gets ready for a module
STALL = 20  # seconds of CPU time that a step may take

requests, replies = open(3, "rb", closefd=False), open(3, "w", closefd=False)
setup = json.loads(requests.readline())


def reply(**fields):
    print(json.dumps(fields), file=replies, flush=True)


def number(n):
    return n.to_bytes(4, "little")


def objects(kind):
    return [o for o in Root.getInstance().descendants() if isinstance(o, kind)]


class Stream:
    """A file with no name that gem5 writes and we read."""

    def __init__(self):
        self.file = tempfile.TemporaryFile(buffering=0)
        self.path = f"/proc/self/fd/{self.file.fileno()}"

    def take(self):
        data = self.file.read()
        if data:
            self.file.truncate(0)
        return data

    def divert(self, to):
        """Makes gem5 write to another stream, which we then read in place of this one."""
        for name in os.listdir("/proc/self/fd"):
            path = f"/proc/self/fd/{name}"
            if path != self.path and os.path.exists(path) and os.path.samefile(path, self.path):
                os.dup2(os.open(to.path, os.O_WRONLY), int(name))
        self.file, self.path = to.file, to.path


output, marks = Stream(), Stream()


def apply(setting):
    """Sets PATH.NAME=VALUE as se.py's -P does, or NAME=VALUE wherever there is such a parameter."""
    target, value = (part.strip() for part in setting.split("=", 1))
    path, _, name = target.rpartition(".")
    try:
        holders = Root.getInstance().get_simobj(path) if path else objects(SimObject)
        holders = [holder for holder in holders if name in holder._params]
        for holder in holders:
            setattr(holder, name, value.strip("'\""))
    except Exception as error:
        sys.exit(f"-gem5-set {setting}: {type(error).__name__}: {error}")
    if not holders:
        sys.exit(f"-gem5-set {setting}: nothing has that parameter")


def instantiate(image, *arguments, original=m5.instantiate):
    for setting in setup["settings"] or []:
        apply(setting)
    processes = objects(Process)
    if len(processes) != 1:
        sys.exit(f"the script has {len(processes)} Process objects, but all cores must share one")
    process = processes[0]
    process.input, process.output, process.errout = "cin", output.path, marks.path
    # The length of a path or of the environment would move the stack, and so change all timing.
    process.executable, process.cmd, process.env = image, ["concord"], []
    original(*arguments)


def period(domain):
    if hasattr(domain, "clk_divider"):
        return period(domain.clk_domain) * int(domain.clk_divider)
    return domain.clock[0].getValue()


class Simulation:
    def __init__(self, simulate):
        self.simulate = simulate
        cores = [core for core in objects(BaseCPU) if not core.switched_out]
        self.threads = min(sum(int(core.numThreads) for core in cores), setup["cores"])
        self.period = period(cores[0].clk_domain)
        self.next_beat = 0
        # A transition's count is named MACHINE_Controller.STATE.EVENT.
        rubies = objects(getattr(m5.objects, "RubySystem", ()))
        self.transitions = [s for ruby in rubies for s in ruby.getStats() if "_Controller." in s.name and s.name.count(".") == 2]
        self.counted = self.count()

    def count(self):
        _m5.stats.processDumpQueue()  # only gathers the counts
        return [int(transition.total) for transition in self.transitions]

    def boot(self):
        """Starts the image, and gives it contiguous memory so that its addresses choose cache sets."""
        self.start(b"")
        process, size, alignment = objects(Process)[0], setup["size"], setup["alignment"]
        memory = max(process.system.mem_ranges, key=lambda r: r.size())
        start = (int(memory.start) + memory.size() - size) // alignment * alignment
        if start < int(memory.start) + alignment:
            sys.exit(f"the system needs at least {(size >> 20) + 2 * (alignment >> 20)} MiB of memory in one range")
        process.map(setup["address"], start, size, True)
        self.start(number(self.threads))

    def start(self, data):
        if not self.proceed(data, setup["patience"]):
            sys.exit("the image hangs as it starts")

    def proceed(self, data, patience):
        """Hands the image its input, and simulates until it wants more. Returns false if it hangs."""
        with tempfile.TemporaryFile() as source:
            source.write(data)
            source.seek(0)
            os.dup2(source.fileno(), 0)
        idle = 0
        while idle < patience:
            signal.setitimer(signal.ITIMER_PROF, STALL)
            cause = self.simulate(STEP * self.period).getCause()
            signal.setitimer(signal.ITIMER_PROF, 0)
            self.beat()
            news = marks.take()
            if READY in news:
                return True
            if cause != "simulate() limit reached":
                sys.exit(f"the simulation stopped: {cause}")
            idle = 0 if news else idle + STEP
        return False

    def beat(self):
        """Tells concord each second that we are alive."""
        if time.monotonic() > self.next_beat:
            self.next_beat = time.monotonic() + 1
            print(file=replies, flush=True)

    def run(self, job):
        start = m5.curTick()
        module = base64.b64decode(job["module"])
        finished = self.proceed(number(len(module)) + module, job["patience"])
        before, self.counted = self.counted, self.count()
        coverage = {t.name: new - old for t, old, new in zip(self.transitions, before, self.counted) if new > old}
        return dict(hung=not finished, cycles=(m5.curTick() - start) // self.period, coverage=coverage)

    def run_here(self, job):
        result = self.run(job)
        self.simulate(REST * self.period)
        self.counted = self.count()
        return result, output


class Fork:
    """A copy of gem5 that runs one job. What it would tell concord comes to us first."""

    def __init__(self, simulation, job):
        self.output, self.messages, self.period = Stream(), tempfile.TemporaryFile(), simulation.period
        ours, theirs = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                output.divert(self.output)
                marks.divert(Stream())
                os.dup2(self.messages.fileno(), 1)
                os.dup2(self.messages.fileno(), 2)
                os.dup2(theirs, replies.fileno())
                reply(**simulation.run(job))
            except BaseException as error:
                print(error, file=sys.stderr, flush=True)
            os._exit(0)
        os.close(theirs)
        self.replies = open(ours)

    def finish(self):
        result = None
        with self.replies as lines:
            for line in lines:
                result = json.loads(line) if line.strip() else None
                print(file=replies, flush=True)
        status = os.waitpid(self.pid, 0)[1]
        with self.messages as messages:
            messages.seek(0)
            shutil.copyfileobj(messages, sys.stdout.buffer)
            sys.stdout.flush()
            messages.seek(max(0, messages.tell() - 16384))
            said = messages.read().decode(errors="replace")
        if not result:
            end = re.search(r"aborted at tick (\d+)", said)
            cycles = (int(end[1]) - m5.curTick()) // self.period if end else 0
            result = dict(died=True, signal=os.WTERMSIG(status), messages=said, cycles=cycles)
        return result, self.output


def serve(simulation, isa):
    simulation.boot()
    reply(cores=simulation.threads, isa=isa)
    for line in requests:
        request = json.loads(line)
        if request["keep"]:
            ends = [simulation.run_here(job) for job in request["jobs"]]
        else:
            ends = [fork.finish() for fork in [Fork(simulation, job) for job in request["jobs"]]]
        reply(results=[dict(result, output=base64.b64encode(stream.take()).decode()) for result, stream in ends])
    os._exit(0)


def main():
    os.dup2(1, 2)  # all goes to the log
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    built = [isa for isa in setup["isas"] if buildEnv.get(f"USE_{isa.upper()}_ISA")]
    if not built:
        sys.exit("this gem5 is not built for " + " or ".join(setup["isas"]))
    image = os.path.join(setup["folder"], built[0] + ".elf")
    simulate = m5.simulate
    m5.instantiate, m5.simulate = functools.partial(instantiate, image), lambda *_: serve(Simulation(simulate), built[0])
    sys.argv = [word.replace("{image}", image) for word in setup["command"]]
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    runpy.run_path(sys.argv[0], run_name="__m5_main__")
    sys.exit("the script never called m5.simulate")


# concord quotes the last line, so that must be the cause. gem5 would add to it.
try:
    main()
except SystemExit as error:
    if isinstance(error.code, str):
        print(error.code, file=sys.stderr)
except Exception as error:
    traceback.print_exc()
    where = traceback.extract_tb(error.__traceback__)[-1]
    print(f"{where.filename}:{where.lineno}: {type(error).__name__}:", *str(error).split(), file=sys.stderr)
sys.stderr.flush()
os._exit(1)
