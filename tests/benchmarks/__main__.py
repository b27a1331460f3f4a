"""Runs the benchmarks, each in a process of its own: all of them, or those named.

sudo .ci/sandbox .venv/bin/python -m tests.benchmarks [NAME...]
"""

import subprocess
import sys
from pathlib import Path

# The first needs a trace that is not part of the project; the second takes 20 minutes.
ONLY_WHEN_NAMED = {"detection", "soak"}

files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
runnable = [file.stem for file in files if "\ndef main(" in file.read_text()]
failed = []
for name in sys.argv[1:] or [name for name in runnable if name not in ONLY_WHEN_NAMED]:
    print(f"\n## {name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"{__package__}.{name}"]).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
