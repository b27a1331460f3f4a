"""A machine whose processes a test scripts. Reaping adds to the parent, as it does on Linux."""

import json
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from kairos_core.settings.model import Settings
from kairos_core.snapshot import HostSample
from kairos_exporter.sampler import Sampler
from kairos_exporter.system.interface import Status, System

# Above any real pid, so that none is taken for the test's own process.
FIRST_PID = 4_100_000


@dataclass(eq=False)
class Simulated:
    pid: int
    parent: "Simulated | None"
    start: int
    arguments: list
    folder: str
    environment: dict
    unix_session: int
    cpu: float = 0.0
    reaped_cpu: float = 0.0
    reaped_effort: float = 0.0
    written: int = 0
    own_written: int = 0
    resident: int = 10**6
    share: int | None = None
    descriptors: int = 3
    files: list = field(default_factory=list)
    zombie: bool = False
    subreaper: bool = False

    def work(self, cpu=0.001, written=0, **changes):
        self.cpu += cpu
        self.written += written
        self.own_written += written
        vars(self).update(changes)
        return self


class Machine:
    """The processes, the host and the network in one."""

    boot = "first"
    counts_writes = reaping_adds_writes = True

    def __init__(self, home, clock):
        self.home, self.clock = home, clock
        self.settings = Settings()
        self.processes = {}
        self.connected = []
        # The pids of which more was read than `ps` shows.
        self.pried = set()
        self._pids, self._given_out = count(FIRST_PID), 0
        self.init = Simulated(1, None, 0, ["init"], "/", {}, 1, subreaper=True)
        self.processes[1] = self.init
        self.terminal = self.spawn("bash", self.init, "/src/api", HOME=str(home.state), lead=True)
        self.sampler = None
        self.restart()

    def configure(self, **settings):
        self.settings = Settings.model_validate(settings)

    def restart(self):
        if self.sampler:
            self.sampler.close()
        system = System(self, self, self)
        self.sampler = Sampler(self.home, lambda: self.settings, self.clock, system=system)

    def spawn(
        self, command, parent=None, folder=None, pid=None, lead=False, bare=False, **variables
    ):
        parent, pid = parent or self.terminal, pid or next(self._pids)
        self.clock.advance(0.01)
        self._given_out += 1
        self.processes[pid] = Simulated(
            pid,
            parent,
            round(self.clock.now() * 100),
            command.split(),
            folder or parent.folder,
            ({} if bare else parent.environment) | variables,
            pid if lead else parent.unix_session,
        )
        return self.processes[pid].work(0.001 + self.clock.now() % 1 / 1e6)

    def orphan(self, command, parent, **options):
        """Started through a parent that no sample sees."""
        between = self.spawn("sh", parent)
        process = self.spawn(command, between, **options)
        self.end(between)
        return process

    def end(self, process, reap=True):
        adopter = process.parent
        while not adopter.subreaper:
            adopter = adopter.parent
        for child in self.processes.values():
            if child.parent is process:
                child.parent = adopter
        process.work(0.0001, zombie=True)
        if reap:
            parent = self.processes.pop(process.pid).parent.work(0.0001)
            parent.reaped_cpu += process.cpu + process.reaped_cpu
            parent.reaped_effort += 2 + process.reaped_effort
            parent.written += process.written * self.reaping_adds_writes

    def sample(self, seconds=5):
        self.clock.advance(seconds)
        return {figures.name: figures for figures in self.sampler.sample().sessions}

    def sessions(self):
        self.sample()
        return {session.name: session for session in self.sampler.sessions()}

    def owners(self, *processes):
        names = {session.id: name for name, session in self.sessions().items()}
        return [names.get(self.sampler.owner(process.pid)) for process in processes]

    # The system's side.

    def pids(self):
        return list(self.processes)

    def arrivals(self):
        given_out, self._given_out = self._given_out, 0
        return self.pids(), given_out

    def cpu_seconds(self, pid):
        return self.processes[pid].cpu if pid in self.processes else None

    def status(self, pid):
        if (p := self.processes.get(pid)) is None:
            return None
        name, parent = p.arguments[0].rpartition("/")[2], p.parent.pid if p.parent else 0
        where = name, parent, p.unix_session, p.start, p.zombie
        return Status(*where, p.resident, 0, p.reaped_cpu, 2, p.reaped_effort, tuple(p.arguments))

    def started_at(self, start):
        return start / 100

    def arguments(self, pid):
        return self.processes[pid].arguments if pid in self.processes else []

    def folder(self, pid):
        return self.processes[pid].folder

    def unshared_bytes(self, pid):
        return self.processes[pid].resident

    def executable(self, pid):
        return self._pry(pid).arguments[0]

    def environment(self, pid, names):
        return {k: v for k, v in self._pry(pid).environment.items() if k in names}

    def writes(self, pid):
        return None if self._pry(pid).zombie else (self._pry(pid).written, 0)

    def own_writes(self, pid):
        return self._pry(pid).own_written

    def memory_bytes(self, pid):
        return self._pry(pid).share or self._pry(pid).resident

    def descriptors(self, pid):
        return self._pry(pid).descriptors

    def open_files(self, pid):
        return self._pry(pid).files

    def host(self, pressure):
        return HostSample(cpu_cores=8)

    def mounts(self):
        return []

    def limits(self):
        return {}

    def connections(self):
        listed, self.connected = self.connected, [c for c in self.connected if c.is_open]
        return listed

    def holders(self, handles, pids):
        return {pid: pid for pid in pids if self._pry(pid).pid in handles}

    def close(self):
        pass

    def _pry(self, pid):
        self.pried.add(pid)
        return self.processes[pid]


def register(process, conversation, **fields):
    config = process.environment.get("CLAUDE_CONFIG_DIR", f"{process.environment['HOME']}/.claude")
    entry = {"procStart": str(process.start), "sessionId": conversation, "cwd": process.folder}
    path = Path(config, "sessions", f"{process.pid}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(entry | fields))
    return path


def claude(machine, conversation="c1", *place, **options):
    process = machine.spawn("claude", *place, **options)
    register(process, conversation)
    return process
