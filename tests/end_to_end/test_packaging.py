import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_wheel_built_from_the_source_archive_holds_every_file_of_every_package(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    [wheel] = tmp_path.glob("kairos_monitor-*.whl")
    packed = zipfile.ZipFile(wheel)
    sources = [p for p in ROOT.glob("*/kairos_*/**/*") if p.is_file() and p.suffix != ".pyc"]
    assert len(sources) > 100
    for source in sources:
        inside = Path(*source.relative_to(ROOT).parts[1:])
        assert packed.read(str(inside)) == source.read_bytes()
