"""The seam between Kairos and the operating system."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kairos_exporter.system.interface import Mount, Processes, System

IS_MACOS = sys.platform == "darwin"


def native_processes() -> "Processes":
    if IS_MACOS:
        from kairos_core.libproc import Libproc
        from kairos_exporter.system.macos.processes import MacProcesses

        return MacProcesses(Libproc())
    from kairos_exporter.system.linux.processes import LinuxProcesses

    return LinuxProcesses()


def native_system() -> "System":
    from kairos_exporter.system.interface import System

    if IS_MACOS:
        from kairos_core.libproc import Libproc
        from kairos_exporter.system.macos.machine import MacMachine
        from kairos_exporter.system.macos.nettop import Nettop

        return System(native_processes(), MacMachine(Libproc()), Nettop())
    from kairos_exporter.system.linux.machine import LinuxMachine
    from kairos_exporter.system.linux.sockets import SockDiag

    return System(native_processes(), LinuxMachine(), SockDiag())


def mount_table() -> "list[Mount]":
    """Every mount, those that are not measured too."""
    if IS_MACOS:
        from kairos_exporter.system.macos.machine import volumes

        return [mount for mount, _ in volumes()]
    from kairos_exporter.system.linux.mounts import all_mounts

    with open("/proc/self/mountinfo", "rb") as mountinfo:
        return all_mounts(mountinfo.read())
