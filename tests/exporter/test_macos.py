"""The macOS code, fed the bytes and text that Apple's headers and nettop's users describe."""

import struct
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.settings.measuring import PressureSettings
from kairos_core.settings.model import Settings
from kairos_core.signals import Standing, standing
from kairos_core.units import GB, MB
from kairos_exporter.sampler import Sampler
from kairos_exporter.system.interface import System
from kairos_exporter.system.macos.machine import MacMachine
from kairos_exporter.system.macos.nettop import Nettop, parse_nettop
from kairos_exporter.system.macos.processes import MacProcesses

APPLE_SILICON_TICKS = 24_000_000
NETTOP = """\
,bytes_in,bytes_out,
node.48211,7340211,912044,
tcp4 192.0.2.10:53122<->198.51.100.7:443,7340211,912044,
tcp6 *.8080<->*.*,,,
Code, Helper (Pl.5120,18220,4031,
quic4 192.0.2.10:60000<->198.51.100.9:443,18220,4031,
"""


class Kernel:
    """Stands for `Libproc`."""

    def __init__(self):
        self.processes = {}
        self.pressure = 1

    def set(self, pid, name, parent=1, state=2, cpu=1, children_cpu=0, footprint=MB, written=0):
        usage, info = bytearray(160), bytearray(136)
        half = APPLE_SILICON_TICKS // 2
        fields = {16: cpu * half, 24: cpu * half, 64: 99 * GB, 72: footprint, 152: written}
        for offset, value in (fields | {96: children_cpu * half, 104: children_cpu * half}).items():
            struct.pack_into("<Q", usage, offset, value)
        struct.pack_into("<IIIII", info, 0, 0, state, 0, pid, parent)
        struct.pack_into("<16s32s", info, 48, name[:15], name)
        struct.pack_into("<QQ", info, 120, 1_700_000_000, pid)
        self.processes[pid] = bytes(usage), bytes(info)

    def pids(self):
        return sorted(self.processes, reverse=True)

    def rusage(self, pid):
        return self.processes.get(pid, [b""])[0]

    def bsd_info(self, pid):
        return self.processes.get(pid, [b"", b""])[1]

    def descriptor_list(self, pid):
        return bytes(8 * 12)

    def unix_session(self, pid):
        return 1

    def sysctl(self, name):
        return {
            "hw.tbfrequency": APPLE_SILICON_TICKS.to_bytes(8, "little"),
            "kern.bootsessionuuid": b"ABC\0",
            "kern.memorystatus_vm_pressure_level": self.pressure.to_bytes(4, "little"),
        }[name]


def test_a_session_is_measured_in_mach_ticks_footprint_and_nettop_rows(home, clock, monkeypatch):
    # Above any real pid, so that psutil finds no process to read.
    tool, child = 5_000_000, 5_000_001
    kernel = Kernel()
    kernel.set(tool, b"Python", footprint=GB)
    kernel.set(child, b"a name longer than sixteen", tool, cpu=4, written=GB)
    processes = MacProcesses(kernel)
    monkeypatch.setattr(processes, "arguments", lambda pid: ["aider" if pid == tool else "cc"])
    monkeypatch.setattr(processes, "folder", lambda pid: "/Users/me/api")
    rows = home.state / "nettop.csv"
    rows.write_text("")
    system = System(processes, MacMachine(kernel), Nettop(["cat", str(rows)]))
    sampler = Sampler(home, lambda: Settings(), clock, read_only=True, system=system)
    (first,) = sampler.sample().sessions
    assert (first.cpu_seconds, first.memory_bytes, first.descriptors) == (5, GB + MB, 24)
    assert sampler.commands(first.session)[1].name == "a name longer than sixteen"

    del kernel.processes[child]
    kernel.set(tool, b"Python", cpu=2, children_cpu=8, footprint=GB, written=5 * MB)
    rows.write_text(NETTOP.replace("48211", str(tool)))
    clock.advance(5)

    (second,) = sampler.sample().sessions
    assert (second.cpu_cores, second.disk_write_rate) == (1, MB)
    assert (second.network_received_bytes, second.connections) == (7340211, 1)
    sampler.close()


def test_a_zombie_is_one_and_another_users_process_is_unknown():
    kernel = Kernel()
    kernel.set(7, b"\xff", state=5)
    processes = MacProcesses(kernel)

    assert processes.status(7).zombie
    assert processes.started_at(processes.status(7).start) == pytest.approx(1_700_000_000)
    assert processes.status(8) is processes.cpu_seconds(8) is processes.writes(8) is None


def test_a_signal_knows_a_process_by_the_very_start_that_the_sampler_saw(monkeypatch):
    kernel = Kernel()
    kernel.set(7, b"dump", state=4)
    monkeypatch.setattr("kairos_core.libproc.Libproc", lambda: kernel)
    monkeypatch.setattr("kairos_core.signals.sys", SimpleNamespace(platform="darwin"))

    assert standing(7) == Standing(MacProcesses(kernel).status(7).start, paused=True)


@pytest.mark.parametrize(("level", "pressure"), [(1, 0), (2, 1), (4, 2), (0, None)])
def test_the_pressure_level_is_the_kernels(level, pressure):
    kernel = Kernel()
    kernel.pressure = level

    assert MacMachine(kernel).host(PressureSettings()).memory_pressure == pressure


def test_the_data_volume_stands_for_its_container(monkeypatch):
    volumes = [
        ("/dev/disk3s1s1", "/", "apfs", "ro,local,rootfs"),
        ("/dev/disk3s6", "/System/Volumes/VM", "apfs", "rw,local,dontbrowse"),
        ("/dev/disk3s7", "/Volumes/Code", "apfs", "rw,local"),
        ("/dev/disk3s5", "/System/Volumes/Data", "apfs", "rw,local,dontbrowse"),
        ("/dev/disk5s1", "/Volumes/Backup", "exfat", "rw,local"),
        ("//me@nas/share", "/Volumes/share", "smbfs", "rw"),
    ]
    listed = [SimpleNamespace(device=d, mountpoint=m, fstype=f, opts=o) for d, m, f, o in volumes]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)

    assert [(mount.path, mount.device) for mount in MacMachine(Kernel()).mounts()] == [
        ("/System/Volumes/Data", "/dev/disk3"),
        ("/Volumes/Code", "/dev/disk3"),
        ("/Volumes/Backup", "/dev/disk5s1"),
    ]


@pytest.mark.parametrize("with_time", [False, True])
def test_nettops_columns_are_found_by_their_headings(with_time):
    header, *rows = NETTOP.splitlines()
    timed = "\n".join([f"time,{header}", *(f"12:00:01.5,{row}" for row in rows)])

    found = parse_nettop(timed if with_time else NETTOP)

    assert [c[1:] for c in found] == [(912044, 7340211, True, 48211), (4031, 18220, False, 5120)]


@given(st.text(",.<->0179 \n²tcp4", max_size=60))
def test_no_process_name_breaks_the_parser(name):
    assert parse_nettop(f"{NETTOP}{name}.7,1,2,\n")[0].handle == 48211


CELLS = ["", "bytes_in", "bytes_out", "a.7", "tcp4 a<->b", "1", "9" * 5000, "-1", "²"]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=5).map(",".join), max_size=6))
def test_any_rows_give_counts_that_are_not_negative(rows):
    found = parse_nettop("\n".join([NETTOP, *rows]))

    assert min(min(connection.sent, connection.received) for connection in found) >= 0


def test_output_of_another_shape_is_an_error_and_never_no_traffic():
    with pytest.raises(OSError, match="no bytes_in and bytes_out columns"):
        Nettop(["echo", "usage: nettop [-n]"]).connections()


def test_a_failing_nettop_is_an_error_and_is_left_to_rest(tmp_path):
    runs = tmp_path / "runs"
    nettop = Nettop(["sh", "-c", f"echo >> {runs}; exit 3"])

    for _ in range(2):
        with pytest.raises(OSError, match=r"nettop .* 3"):
            nettop.connections()

    assert runs.read_text() == "\n"
