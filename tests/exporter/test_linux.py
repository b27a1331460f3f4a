"""What Linux says, from made-up /proc and cgroup trees."""

import os
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.settings.measuring import PressureSettings
from kairos_exporter.system.interface import Mount
from kairos_exporter.system.linux.machine import LinuxMachine
from kairos_exporter.system.linux.mounts import all_mounts, measured_mounts
from kairos_exporter.system.linux.processes import PAGE, TICKS, LinuxProcesses
from kairos_exporter.tracking.table import ProcessTable

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
GIB = 2**30


def tree(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(root)


def host(root, available=16, files={}):  # noqa: B006
    sizes = {"MemTotal": 32, "MemAvailable": available, "SwapTotal": 8, "SwapFree": 6}
    meminfo = "".join(f"{name}:   {size * 2**20} kB\n" for name, size in sizes.items())
    tree(root, {"meminfo": meminfo, "self/mountinfo": ""} | files)
    machine = LinuxMachine(str(root), str(root / "cgroup"))
    try:
        return machine.host(PressureSettings())
    finally:
        machine.close()


@pytest.mark.parametrize(
    ("available", "stalled", "level"),
    [(16, None, 0), (3, None, 1), (1, None, 2), (16, 9.9, 0), (16, 10, 1), (16, 40, 2)],
)
def test_pressure_follows_stalls_and_available_memory(tmp_path, available, stalled, level):
    psi = f"some avg10=99.00 avg60={stalled} avg300=0.00 total=1\nfull avg10=0 avg60=0\n"

    found = host(tmp_path, available, {"pressure/memory": psi} if stalled else {})

    assert (found.memory_pressure, found.swap_used_bytes) == (level, 2 * GIB)


VERSION_2 = {
    "memory.max": f"{4 * GIB}\n",
    "memory.current": f"{4 * GIB}\n",
    "memory.stat": f"anon 5\ninactive_file {GIB // 2}\nactive_file {GIB // 2}\n",
    "cpu.max": "50000 100000\n",
}
VERSION_1 = {
    "memory/memory.limit_in_bytes": f"{4 * GIB}\n",
    "memory/memory.usage_in_bytes": f"{4 * GIB}\n",
    "memory/memory.stat": f"inactive_file 1\ntotal_inactive_file {GIB}\ntotal_active_file 0\n",
    "cpu/cpu.cfs_quota_us": "50000\n",
    "cpu/cpu.cfs_period_us": "100000\n",
}


@pytest.mark.parametrize("limits", [VERSION_1, VERSION_2])
def test_a_containers_limits_are_the_machine(tmp_path, limits):
    found = host(tmp_path, files={f"cgroup/{name}": text for name, text in limits.items()})

    assert (found.cpu_cores, found.memory_total_bytes) == (0.5, 4 * GIB)
    assert found.memory_available_bytes == GIB


@pytest.mark.parametrize(
    ("limits", "swap"),
    [
        (VERSION_2 | {"memory.swap.max": "0\n"}, (0, 0)),
        (VERSION_2 | {"memory.swap.max": f"{GIB}\n", "memory.swap.current": "5\n"}, (GIB, 5)),
        (VERSION_2 | {"memory.swap.max": "max\n"}, (8 * GIB, 2 * GIB)),
        (VERSION_1 | {"memory/memory.memsw.limit_in_bytes": f"{4 * GIB}\n"}, (0, 0)),
        (
            VERSION_1 | {"memory/memory.memsw.limit_in_bytes": f"{2**63 - 4096}\n"},
            (8 * GIB, 2 * GIB),
        ),
    ],
)
def test_a_containers_swap_is_its_own_allowance_or_else_the_machines(tmp_path, limits, swap):
    found = host(tmp_path, files={f"cgroup/{name}": text for name, text in limits.items()})

    assert (found.swap_total_bytes, found.swap_used_bytes) == swap


def test_a_hidden_meminfo_is_named_as_the_cause(tmp_path):
    with pytest.raises(OSError, match="meminfo cannot be read"):
        host(tmp_path, files={"meminfo": ""})


def test_a_container_with_no_limits_has_the_whole_machine(tmp_path):
    found = host(tmp_path, files={"cgroup/memory.max": "max\n", "cgroup/cpu.max": "max 100000\n"})

    assert found.memory_total_bytes == 32 * GIB
    assert found.cpu_cores >= 1


def test_only_writable_local_mounts_count():
    mountinfo = rb"""30 1 0:31 /@home /home rw,relatime shared:2 - btrfs /dev/sda2 rw
29 1 0:31 /@ / rw,relatime shared:1 - btrfs /dev/sda2 rw
31 29 0:5 / /dev rw - devtmpfs udev rw
32 31 0:6 / /dev/shm rw - tmpfs  rw
33 29 0:7 / /sys/fs/cgroup rw - tmpfs tmpfs rw
34 29 7:0 / /snap/core/1 ro - squashfs /dev/loop0 ro
35 29 0:40 / /mnt/nas rw - nfs4 nas:/share rw
36 29 0:41 / /mnt/far rw - fuse.sshfs far: rw
37 29 8:17 / /media/My\040Disk rw - fuseblk /dev/sdb1 rw
38 29 8:33 / /mnt/failed rw - ext4 /dev/sdc1 ro,errors=remount-ro
39 29 0:42 / /var/lib/docker/1/merged rw - overlay overlay rw
40 29 8:49 / /mnt/hidden rw - ext4 /dev/sdd1 rw
41 40 0:43 / /mnt/hidden rw - cifs //nas/share rw
42 29 0:44 / /mnt/cluster rw - fuse /dev/fuse rw
"""

    paths = [mount.path for mount in measured_mounts(mountinfo)]

    assert paths == ["/", "/dev/shm", "/media/My Disk", "/home"]


def escaped(word):
    return re.sub(rb"[ \t\n\\]", lambda found: b"\\%03o" % found[0][0], word)


WORD = st.lists(st.sampled_from([b" - ", b"-", b"\\040", b"\n", b"\r"]) | st.binary(max_size=3))


@given(name=WORD.map(b"".join), source=WORD.map(b"".join), tags=st.integers(0, 3))
def test_no_path_or_source_can_shift_a_mounts_fields(name, source, tags):
    path = b"/mnt/" + name
    words = escaped(path), escaped(path), b" shared:1" * tags, escaped(source)

    table = b"9 1 0:7 %s %s rw%s - tmpfs %s rw\n" % words

    assert all_mounts(table) == measured_mounts(table) == [Mount(os.fsdecode(path), "tmpfs", "0:7")]


@pytest.fixture(scope="module")
def proc(tmp_path_factory):
    return tmp_path_factory.mktemp("proc")


@given(name=st.binary(max_size=15) | st.sampled_from([b") Z 1 (", b"a) ", b"((", b"\n"]))
def test_no_name_can_shift_the_fields_after_it(proc, name):
    fields = b" ".join(b"%d" % number for number in range(4, 53))

    status = LinuxProcesses(tree(proc, {"7/stat": b"7 (%s) S %s\n" % (name, fields)})).status(7)

    assert status.name == name.decode(errors="replace")
    assert (status.parent, status.unix_session, status.start, status.zombie) == (4, 6, 22, False)
    assert (status.resident_bytes, status.reaped_cpu) == (24 * PAGE, (16 + 17) / TICKS)


@given(noise=st.binary(max_size=60).filter(lambda noise: b"\0HOME=" not in noise))
def test_only_the_named_variables_leave_an_environment(proc, noise):
    environ = b"HOME=/h\0API_KEY=x\0MY_HOME=y\0NOTE=" + noise + b"\nHOME=z\0"
    processes = LinuxProcesses(tree(proc, {"7/environ": environ}))

    assert processes.environment(7, frozenset({"HOME", "TMPDIR"})) == {"HOME": "/h"}


@given(
    st.permutations(["Rss", "Pss", "Pss_Dirty", "Pss_Anon", "Swap", "SwapPss"]),
    st.lists(st.integers(0, 2**40), min_size=6, max_size=6),
    st.integers(1, 20),
)
def test_memory_is_read_by_whole_labels_in_any_order(proc, labels, sizes, padding):
    sized = dict(zip(labels, sizes, strict=True))
    lines = "".join(f"{label}:{' ' * padding}{size} kB\n" for label, size in sized.items())
    processes = LinuxProcesses(tree(proc, {"7/smaps_rollup": f"0-1 ---p [rollup]\n{lines}"}))

    assert processes.memory_bytes(7) == 1024 * (sized["Pss"] + sized["SwapPss"])


@given(st.lists(st.binary(min_size=1).map(lambda word: word.replace(b"\0", b" ")), min_size=1))
def test_arguments_come_back_byte_for_byte(proc, words):
    processes = LinuxProcesses(tree(proc, {"7/cmdline": b"\0".join(words) + b"\0"}))

    assert list(map(os.fsencode, processes.arguments(7))) == words


def test_a_process_that_has_gone_is_unknown(tmp_path):
    processes = LinuxProcesses(str(tmp_path))
    questions = ("status", "folder", "writes", "memory_bytes", "descriptors", "unshared_bytes")

    assert {getattr(processes, question)(7) for question in questions} == {None}


def test_the_thread_that_looks_is_not_taken_for_a_process():
    table = ProcessTable(LinuxProcesses())

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(lambda: table.find(threading.get_native_id())).result() is None
        assert thread.submit(table.find, os.getpid()).result().pid == os.getpid()


def test_a_made_up_newest_pid_is_not_trusted(tmp_path):
    processes = LinuxProcesses(tree(tmp_path, {"loadavg": "0.00 0.00 0.00 0/0 0\n"}))
    processes.arrivals()
    (tmp_path / "4242").mkdir()

    assert processes.arrivals() == ([4242], 0)
