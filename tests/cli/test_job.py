import signal
import subprocess

from kairos_core.jobs import JobReports
from tests.support.installation import KAIROS
from tests.support.tools import program, require, require_root


def job(*script):
    return [KAIROS, "job", "backup", "--", "sh", "-c", *script]


def report(kairos):
    [only] = JobReports(kairos.home).read()
    return only


def test_input_output_and_status_pass_through_and_the_report_is_kept_with_no_daemon(kairos):
    script = "cat; echo no space >&2; exit 3"
    done = kairos.run(
        "job", "backup", "--schedule", "@daily", "--", "sh", "-c", script, input="in", status=3
    )
    assert (done.stdout, done.stderr) == ("in", "no space\n")
    assert (report(kairos).error, report(kairos).schedule) == (
        "exited with status 3: no space",
        "@daily",
    )
    done = kairos.run("job", "backup", "--", "./no-such-program", "--password=x", status=127)
    assert (report(kairos).consecutive_failures, report(kairos).schedule) == (2, "@daily")
    assert "no-such-program" in report(kairos).error
    kairos.run("job", "--forget", "backup")
    assert "no job is called" in kairos.run("job", "--forget", "backup", status=2).stderr


def test_both_streams_keep_their_order_in_crons_one_pipe_and_late_output_arrives(kairos):
    script = "for n in 1 2 3; do echo $n; echo e$n >&2; done; (read go <&3; echo late >&2) &"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = kairos.spawn(job(f"exec 3<&0; {script}"), **pipes)
    assert process.wait() == 0
    assert process.communicate(b"go\n")[0].split() == b"1 e1 2 e2 3 e3 late".split()


def test_a_file_stays_the_commands_own(kairos):
    log = kairos.root / "job.log"
    log.write_text("error from yesterday\n")
    with log.open("a") as file:
        process = kairos.spawn(job("test -f /dev/stderr && echo a file >&2; exit 1"), stderr=file)
    assert (process.wait(), log.read_text()) == (1, "error from yesterday\na file\n")
    assert "yesterday" not in report(kairos).error


def test_a_signal_reaches_the_job_and_is_reported(kairos):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = kairos.spawn(job("echo copying >&2; echo; exec sleep 600"), **streams)
    with process.stdout:
        process.stdout.readline()
    assert report(kairos).running_since
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    assert report(kairos).error == "was ended by signal 15: copying"


def test_a_report_that_cannot_be_kept_changes_nothing_for_the_job(kairos):
    (kairos.home.state / "jobs").write_text("in the way")
    done = kairos.run(*job("echo out; exit 7")[1:], status=7)
    assert (done.stdout, done.stderr) == ("out\n", "")


def test_on_a_full_disk_a_known_job_still_reports_and_a_new_one_still_runs(kairos):
    require_root("mount a small disk")
    script = """
        mount -t tmpfs -o size=64k full "$KAIROS_HOME" || exit 99
        kairos job backup -- true
        cat /dev/zero > "$KAIROS_HOME/filler" 2> /dev/null
        for name in backup new; do kairos job $name -- sh -c 'echo ran; exit 4'; echo $?; done
        cat "$KAIROS_HOME"/jobs/*
    """
    command = [program("unshare"), "--mount", "sh", "-c", script]
    done = subprocess.run(command, env=kairos.environment, capture_output=True, text=True)
    require(done.returncode != 99 and "unshare" not in done.stderr, "mounting is not allowed here")
    assert (done.stdout[:12], done.stderr) == ("ran\n4\nran\n4\n", "")
    assert '"consecutive_failures": 1' in done.stdout
