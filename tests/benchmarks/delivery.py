"""What delivery costs: a hook on an agent's step, and a look at a transcript.

Hooks are installed by `kairos connect`'s own code into a scratch home, and run as the tools run
them, through a shell, with the event on standard input. The median and the percentile are
wall-clock times, from starting the shell to its exit, since that is what the step waits for.

Transcripts are real files of Claude Code records, 2 kB each. A look is one call to the messenger's
`follow`, timed in CPU. Bytes read come from the kernel's count for this process, on Linux.
"""

import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from kairos_core.agents.connecting.tools import CONNECTIONS
from kairos_core.agents.mailbox import Mailbox
from kairos_core.agents.messengers import Messengers
from kairos_core.home import Home
from kairos_core.units import MB
from tests.support.agents.asking import Asking
from tests.support.agents.staged import CONVERSATION, StagedClaudeCode, hook_command

RUNS = 100
RECORD = json.dumps({"type": "assistant", "message": {"content": "word " * 390}}) + "\n"
HOOKS = {"codex": ("PostToolUse", CONVERSATION), "gemini": ("AfterTool", os.getpid())}
STEPS = {"no ask": (1000, False), "an ask": (1000, True), "no ask, 1 MB of output": (MB, False)}


def time_hooks(home):
    print("| Hook | Step | CPU, ms | Median, ms | 95th percentile, ms |\n|---|---|--:|--:|--:|")
    for tool, (event, address) in HOOKS.items():
        change = CONNECTIONS[tool].plan(home, os.environ)
        change.make()
        command = ["/bin/bash", "-c", hook_command(change.path, event)]
        for step, (size, has_ask) in STEPS.items():
            given = json.dumps({"session_id": CONVERSATION, "tool_response": "x" * int(size)})
            times, before = [], children_cpu()
            for _ in range(RUNS):
                if has_ask:
                    Mailbox(home).post(f"{tool}-{address}", "K7Q2", "word " * 200, {})
                began = time.perf_counter()
                printed = subprocess.run(
                    command, input=given, text=True, capture_output=True
                ).stdout
                times.append(1000 * (time.perf_counter() - began))
                assert bool(printed) == has_ask
            slow = statistics.quantiles(times, n=20)[-1]
            cpu = 1000 * (children_cpu() - before) / RUNS
            print(f"| {tool} | {step} | {cpu:.1f} | {statistics.median(times):.1f} | {slow:.1f} |")


def time_following(home):
    print("| Transcript, MB | New, MB | CPU per look, ms | Read per look, kB |\n|--:|--:|--:|--:|")
    with StagedClaudeCode() as claude, closing(Messengers(home)) as messengers:
        claude.say("Hello.")
        for size in (1, 500):
            claude.transcript.write_text("")
            grow(claude.transcript, size)
            asking = Asking(messengers, claude.session).send()
            for new, looks in ((0, RUNS), (0.1, 20), (10, 3)):
                cpu = read = 0
                for _ in range(looks):
                    grow(claude.transcript, new)
                    read -= bytes_read()
                    cpu -= time.process_time()
                    asking.follow()
                    cpu += time.process_time()
                    read += bytes_read()
                print(f"| {size} | {new} | {1000 * cpu / looks:.2f} | {read / looks / 1000:.1f} |")


def grow(path, megabytes):
    with path.open("a") as file:
        file.writelines(RECORD for _ in range(int(megabytes * MB / len(RECORD))))


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def bytes_read():
    return psutil.Process().io_counters().read_chars if psutil.LINUX else float("nan")


def main():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=scratch)
        home = Home(Path(scratch, "kairos"), Path(scratch, "kairos"))
        time_hooks(home)
        print()
        time_following(home)


if __name__ == "__main__":
    main()
