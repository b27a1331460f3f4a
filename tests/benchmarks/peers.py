"""The bench on which Kairos, apps.plugin and process-exporter watch the same processes."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import psutil
import yaml
from prometheus_client.parser import text_string_to_metric_families

from kairos_exporter.system import native_processes
from kairos_exporter.tracking.identity import id_of_process
from tests.support.installation import Installation
from tests.support.registry import register
from tests.support.tools import free_port
from tests.support.waiting import wait_for

APPS_PLUGIN = "/usr/lib/netdata/plugins.d/apps.plugin"
NOBODY = 65534
INTERVAL = 5
MIB = 2**20
# Not loopback to Kairos, though the sandbox's loopback device answers for it.
OUTSIDE_ADDRESS = "192.0.2.1"


@contextmanager
def bench():
    """An installation with `load` on its PATH. From here on this process is unprivileged."""
    if os.geteuid() != 0 or len(psutil.pids()) > 20:
        sys.exit("the peers read every process, so run this as root under .ci/sandbox")
    root = Path(tempfile.mkdtemp(prefix="kairos-", dir="/var/tmp"))
    (root / "bin").mkdir()
    source = Path(__file__).with_name("load.c")
    subprocess.run(["cc", "-O1", "-pthread", "-o", root / "bin/load", source], check=True)
    # The copy has none of the capabilities that Debian gives the original.
    shutil.copyfile(APPS_PLUGIN, root / "bin/apps.plugin")
    (root / "bin/apps.plugin").chmod(0o755)
    subprocess.run(["ip", "address", "replace", OUTSIDE_ADDRESS, "dev", "lo"], check=True)
    for folder in (root, root / "bin"):
        os.chown(folder, NOBODY, NOBODY)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    kairos = Installation(root)
    kairos.environment["PATH"] += f":{root}/bin"
    # The defaults, since every process here is the bench's own.
    kairos.configure(sample_interval=f"{INTERVAL}s", sessions={"only_under": []})
    try:
        yield kairos
    finally:
        for log in root.glob("*.out"):
            log.unlink()
        kairos.close()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.exe().startswith(f"{root}/"):
                    process.kill()
        shutil.rmtree(root, ignore_errors=True)


def start_agent(kairos, name, program, *arguments, launcher=(), **options):
    """A process called `name`, by which the peers know it. To Kairos it is Claude Code."""
    folder = kairos.project(name)
    named = kairos.root / "bin" / name
    named.symlink_to(shutil.which(program, path=kairos.environment["PATH"]))
    environment = kairos.environment | {"CLAUDE_CODE_SESSION_ID": name}
    process = kairos.spawn([*launcher, named, *arguments], cwd=folder, env=environment, **options)
    if not launcher:
        register(kairos.user_home / ".claude", process.pid, folder, name)
    system = native_processes()
    process.session = id_of_process(system, process.pid, system.status(process.pid).start)
    return process


def start_twenty_sessions(kairos):
    """Each has a root with 50 MiB and 11 threads, and nine children."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    roots = [
        start_agent(kairos, f"agent{n:02}", "load", "root", "50", "11", **pipes) for n in range(20)
    ]
    for root in roots:
        order(root, "children 9")
    return roots


def order(root, line):
    print(line, file=root.stdin, flush=True)
    root.stdout.readline()


def with_children(process):
    return [parent := psutil.Process(process.pid), *parent.children()]


def cpu_ms(processes):
    """With that of whatever they have run and reaped."""
    system = native_processes()
    return 1000 * sum(
        system.cpu_seconds(p.pid) + system.status(p.pid).reaped_cpu for p in processes
    )


def scrape(url):
    with urlopen(f"{url}/metrics", timeout=60) as answer:
        return answer.read().decode()


def samples_of(text):
    return [s for family in text_string_to_metric_families(text) for s in family.samples]


def rounds(count):
    """Yields `count` times, an interval apart, and ends an interval after the last."""
    began = time.monotonic()
    for number in range(count):
        yield number
        time.sleep(max(0, began + (number + 1) * INTERVAL - time.monotonic()))


def print_table(header, rows):
    for row in (header, ["---"] + ["--:"] * (len(header) - 1), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()


class ProcessExporter:
    def __init__(self, kairos, names):
        settings = kairos.root / "process-exporter.yaml"
        groups = [{"name": name, "comm": [name]} for name in names]
        settings.write_text(yaml.safe_dump({"process_names": groups}))
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}"
        cheapest = ["-threads=false", "-gather-smaps=false"]
        command = ["prometheus-process-exporter", "-config.path", settings, *cheapest]
        self.process = kairos.spawn(
            [*command, "-web.listen-address", address], stderr=subprocess.DEVNULL
        )
        wait_for(self._answers, "process-exporter")

    def figures(self):
        """By group: CPU seconds, bytes written and bytes held."""
        wanted = {
            "cpu_seconds_total": "cpu",
            "write_bytes_total": "written",
            "memory_bytes": "memory",
        }
        found = defaultdict(Counter)
        for sample in samples_of(scrape(self.url)):
            figure = wanted.get(sample.name.removeprefix("namedprocess_namegroup_"))
            if figure and sample.labels.get("memtype", "resident") == "resident":
                found[sample.labels["groupname"]][figure] += sample.value
        return found

    def _answers(self):
        with suppress(OSError):
            return scrape(self.url)


class AppsPlugin:
    def __init__(self, kairos, names):
        (kairos.root / "apps_groups.conf").write_text("".join(f"{n}: {n}\n" for n in names))
        folders = {f"NETDATA_{kind}_CONFIG_DIR": str(kairos.root) for kind in ("USER", "STOCK")}
        self._output = kairos.root / "apps.txt"
        with self._output.open("w") as output:
            self.process = kairos.spawn(
                ["apps.plugin", str(INTERVAL), "without-files", "without-users", "without-groups"],
                env=kairos.environment | folders,
                # It exits when its input ends.
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.DEVNULL,
            )

    def collections(self):
        return self._output.read_text().count("BEGIN apps.cpu ")

    def figures(self):
        """By group, with its rates added up over time."""
        charts = {
            "apps.cpu": ("cpu", 0.01),
            "apps.pwrites": ("written", 1024),
            "apps.mem": ("memory", MIB),
        }
        found, scales = defaultdict(Counter), {}
        for line in self._output.read_text().splitlines():
            match re.findall(r"'[^']*'|\S+", line):
                case ["CHART", chart, *_]:
                    pass
                case ["DIMENSION", group, _, _, multiplier, divisor, *_]:
                    scales[chart, group] = int(multiplier) / int(divisor)
                case ["BEGIN", chart, microseconds]:
                    seconds = int(microseconds) / 1e6
                case ["SET", group, "=", value] if chart in charts:
                    figure, unit = charts[chart]
                    level = int(value) * scales[chart, group] * unit
                    total = found[group][figure] + level * seconds
                    found[group][figure] = level if figure == "memory" else total
        return found
