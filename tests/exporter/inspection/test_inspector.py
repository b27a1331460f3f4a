import ctypes
import json
import os
import socket
import stat

import psutil
import pytest

from kairos_core.growth import Growth
from kairos_core.libproc import Libproc
from kairos_core.remote.inspector import RemoteInspector
from kairos_core.resources import Resource
from kairos_core.units import MB
from kairos_core.wire import to_json
from kairos_exporter.inspection import volumes
from kairos_exporter.inspection.probes import OpenFile
from kairos_exporter.inspection.probes.macos import MacProbe
from kairos_exporter.system.interface import Mount
from tests.support.waiting import wait_for

pytest_plugins = ["tests.support.culprits.fixtures"]


@pytest.mark.parametrize("wiring", ["together", "apart"])
def test_evidence_names_a_sessions_own_files_and_ports_and_no_argument(scene, wiring):
    agent, port = scene.agent("api"), scene.kairos.root / "port-secret"
    odd_name = agent.project / os.fsdecode(b"caf\xe9.log" if psutil.LINUX else b"cafe.log")
    command = scene.load("logger", "write", 2 * MB, 100 * MB)
    shell = agent.run("sh", "-c", 'out=$1; shift; exec > "$out"; "$@"; :', "sh", odd_name, *command)
    holder = agent.load("indexer", "hold_deleted", 5 * MB, agent.project / "index")
    agent.load("server", "serve", 0, port)
    scene.agent("web").load("other", "write", 2 * MB, 100 * MB, agent.project / "other")
    if wiring == "apart":
        scene.kairos.start("exporter")
    inspector = RemoteInspector(scene.kairos.home) if wiring == "apart" else scene.inspector()
    session = inspector.targets("api")[0].session

    def complete():
        found = inspector.evidence(Resource.DISK, session)
        return len(found.files) == 2 and found.files[1].deleted and found.ports and found

    evidence = wait_for(complete, "all the commands to be at work")

    growing, deleted = evidence.files
    assert growing.path.startswith(f"{agent.project}/caf")
    assert growing.growth_rate > 0
    assert growing.holder_pid == psutil.Process(shell).children()[0].pid
    assert (deleted.path, deleted.holder_pid) == (str(agent.project / "index"), holder)
    assert [(p.number, p.command) for p in evidence.ports] == [(int(port.read_text()), "server")]
    assert "secret" not in json.dumps(to_json(evidence))
    assert inspector.leftovers() == []
    assert inspector.growth(Resource.DISK, "/no/such/mount") == Growth(0, 0)


def test_docker_kairos_and_what_hosts_a_live_session_are_spared(scene):
    agent = scene.agent("api")
    plain = agent.run("sleep", 600)
    docker = scene.load("dockerd")[0]
    engine = agent.run(docker, "-c", "import subprocess; subprocess.run(['sleep', '600'])")
    inner = f"cd {scene.kairos.project('inner')}; kairos run --name inner -- sleep 600; :"
    host = agent.run("sh", "-c", inner)
    kairos = agent.run(scene.load("kairos")[0], "-c", "import time; time.sleep(600)", "up")
    [container] = wait_for(psutil.Process(engine).children)
    agent.end()
    inspector = scene.inspector()
    wait_for(lambda: "inner" in {session.name for session in scene.sampler.sessions()})

    reasons = {target.pid: target.spared for target in inspector.targets()}

    assert reasons == {
        plain: "",
        engine: "it belongs to Docker or its like",
        container.pid: "it belongs to Docker or its like",
        host: "the live session inner runs inside it",
        kairos: "it is Kairos itself",
    }


class VnodeWithPath(ctypes.Structure):
    """vnode_fdinfowithpath of <sys/proc_info.h>, laid out by the compiler's rules."""

    _fields_ = (
        *((name, ctypes.c_uint32) for name in ("openflags", "status")),
        ("offset", ctypes.c_int64),
        *((name, ctypes.c_uint32) for name in ("type", "guardflags", "dev")),
        *((name, ctypes.c_uint16) for name in ("mode", "nlink")),
        ("ino", ctypes.c_uint64),
        *((name, ctypes.c_uint32) for name in ("uid", "gid")),
        ("times", ctypes.c_int64 * 8),
        *((name, ctypes.c_int64) for name in ("size", "blocks")),
        *((name, ctypes.c_uint32) for name in ("blksize", "flags", "gen", "rdev")),
        ("qspare", ctypes.c_int64 * 2),
        ("type_pad_fsid", ctypes.c_int32 * 4),
        ("path", ctypes.c_char * 1024),
    )


class SystemLibrary:
    """Stands for libSystem."""

    def __init__(self, *vnodes):
        self._vnodes = vnodes

    def proc_pidinfo(self, pid, flavour, argument, buffer, size):
        # The vnodes, then a socket, then a descriptor that is closed before it is asked about.
        entries = [*((n, 1) for n in range(len(self._vnodes))), (0, 2), (99, 1)]
        table = b"".join(bytes((ctypes.c_int32 * 2)(*entry)) for entry in entries)
        if buffer:
            buffer.raw = table
        return len(table)

    def proc_pidfdinfo(self, pid, descriptor, flavour, buffer, size):
        if descriptor >= len(self._vnodes) or size != ctypes.sizeof(VnodeWithPath):
            return 0
        buffer.raw = bytes(self._vnodes[descriptor])
        return size


def test_on_macos_written_and_deleted_files_are_read_from_libproc(monkeypatch):
    file = {"dev": 5, "mode": stat.S_IFREG, "size": 1, "blocks": 8}
    library = SystemLibrary(
        VnodeWithPath(**file, openflags=3, nlink=1, ino=11, path=b"/written"),
        VnodeWithPath(**file, openflags=1, nlink=0, ino=12, path=b"/deleted"),
        VnodeWithPath(**file, openflags=1, nlink=1, ino=13, path=b"/read"),
        VnodeWithPath(**file, openflags=3, nlink=1, ino=14, path=b"/remote"),
        VnodeWithPath(mode=stat.S_IFCHR, openflags=3, nlink=1, path=b"/dev/null"),
    )

    monkeypatch.setattr(ctypes, "CDLL", lambda path: library)

    assert list(MacProbe(Libproc(), None).files(7, lambda path: path == "/remote")) == [
        OpenFile("/written", 5, 11, 4096, deleted=False, writable=True),
        OpenFile("/deleted", 5, 12, 4096, deleted=True, writable=False),
    ]


def test_on_macos_ports_are_read_through_psutil():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ports = MacProbe(None, None).ports([os.getpid()])

        assert listener.getsockname()[1] in ports[os.getpid()]


def test_the_mount_table_is_read_natively_and_as_on_macos(monkeypatch):
    native = volumes.Volumes()
    monkeypatch.setattr("kairos_exporter.system.IS_MACOS", True)

    for table in (native, volumes.Volumes()):
        assert table.is_mount("/")
        assert not table.is_mount(__file__)
        assert table.holder("/")("/", os.stat("/").st_dev)


@pytest.mark.parametrize("filesystem", ["apfs", "btrfs"])
def test_a_file_on_another_volume_of_the_same_space_counts_for_its_mount(monkeypatch, filesystem):
    spaces = {"/": "first", "/Volumes/Code": "first", "/Volumes/Backup": "second"}
    table = [Mount(path, filesystem, space) for path, space in spaces.items()]
    monkeypatch.setattr(volumes, "mount_table", lambda: table)

    holds, other_device = volumes.Volumes().holder("/"), os.stat("/").st_dev + 1

    assert holds("/Volumes/Code/build.log", other_device)
    assert not holds("/Volumes/Backup/build.log", other_device)
    assert not holds("/memfd:buffer", other_device)
