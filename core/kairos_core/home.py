"""Where Kairos keeps its files."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    config: Path
    state: Path
    # Set by `--config`. Unlike the default file, it must exist.
    named_settings: Path | None = None

    @classmethod
    def find(cls, settings_file: Path | None = None) -> "Home":
        named = settings_file.expanduser().absolute() if settings_file else None
        if folder := os.environ.get("KAIROS_HOME"):
            home = Path(folder).expanduser().absolute()
            return cls(home, home, named)
        import platformdirs

        config, state = platformdirs.user_config_path, platformdirs.user_state_path
        return cls(config("kairos"), state("kairos"), named)

    @property
    def settings_file(self) -> Path:
        return self.named_settings or self.config / "kairos.yaml"

    @property
    def workflows(self) -> Path:
        return self.config / "workflows"

    def create(self) -> None:
        for folder in (self.config, self.state):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def folder(self, name: str) -> Path:
        """A private folder in the state folder, made on first use."""
        self.create()
        path = self.state / name
        path.mkdir(mode=0o700, exist_ok=True)
        return path
