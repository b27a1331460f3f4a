"""The one place where the parts meet: by calls when they share a process, else over HTTP."""

from dataclasses import dataclass, field

from flask import Blueprint

from kairos_cli.daemon.launch import Launch
from kairos_core.features import Feature


@dataclass
class Wired:
    features: list[Feature] = field(default_factory=list)
    routes: list[Blueprint] = field(default_factory=list)


def wire(launch: Launch) -> Wired:
    return Wired()
