"""Compiled templates, kept on disk: compiling them takes several times as long as a view."""

from contextlib import suppress
from pickle import UnpicklingError

from jinja2.bccache import Bucket, FileSystemBytecodeCache

from kairos_core.home import Home


class CompiledTemplates(FileSystemBytecodeCache):
    """The pages are needed most when the disk is full, so no fault of the cache reaches them."""

    def __init__(self, home: Home) -> None:
        super().__init__(str(home.state / "templates"))
        self._home = home

    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        # By name alone, so that a new installation replaces the files of the old one.
        return super().get_cache_key(name)

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            self._home.folder("templates")
            super().dump_bytecode(bucket)
