"""Whatever a value holds, it reaches a command as that text and runs nothing."""

import os
import shutil
import subprocess
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kairos_core.errors import KairosError
from kairos_responder.workflows.shell import ShellCommand
from kairos_responder.workflows.templates import parse_template

# macOS's /bin/sh is bash in this mode.
SHELLS = [["/bin/sh"]] + [[bash, "--posix"] for bash in [shutil.which("bash")] if bash]
SYNTAX = [
    *"'\"\\`$ \t\n;&|<>(){}[]*?~#!=%",
    *["$(touch ran)", "`touch ran`", "; touch ran", "a[$(touch ran)]", "${v}", "$HOME", "-n"],
]
characters = st.characters(codec="utf-8", exclude_characters="\0")
values = st.lists(st.sampled_from(SYNTAX) | characters, max_size=12).map("".join)

# Each prints its words between brackets; `{}` is where the value must be.
PLACES = {
    "show ${v}": "[{}]",
    'show "${v}"': "[{}]",
    "show '${v}'": "[{}]",
    "show a${v}b 'c ${v} d' \"e ${v} f\"": "[a{0}b][c {0} d][e {0} f]",
    'show "it\'s ${v}" \'a "${v}"\'': '[it\'s {0}][a "{0}"]',
    "show \\' ${v} \"\\\"${v}\" '\\${v}' \\\\${v}": "['][{0}][\"{0}][\\{0}][\\{0}]",
    'show "$(show \'${v}\' ${v} "${v}")" ${v}': "[[{0}][{0}][{0}]][{0}]",
    "# it's a comment, ${v}\nshow a#'${v}'": "[a#{}]",
    'x=${v}; show "$x" ${v}${v}': "[{0}][{0}{0}]",
    "cat >/dev/null <<'END'\nit's\nEND\nshow ${v}": "[{}]",
    "show $((1 + (2))) `echo a` ${NONE:-b} $${none:-c} ${v}": "[3][a][b][c][{}]",
    "case ${v} in *) show ${v} ;; esac": "[{}]",
    "for x in ${v}; do (show \\\n ${v}); done": "[{}]",
    'sh -c \'printf "[%s]" "$1"\' sh ${v}': "[{}]",
}


def compiled(command):
    return ShellCommand.compile(parse_template(command, ["v"], for_shell=True))


def run(command, value, folder, shell=SHELLS[0]):
    script = "show() { printf '[%s]' \"$@\"; }\n" + command.script
    variables = os.environ | command.environment({"v": value})
    options = {"cwd": folder, "env": variables, "stdin": subprocess.DEVNULL, "timeout": 60}
    return subprocess.run([*shell, "-c", script], capture_output=True, **options).stdout.decode()


@pytest.mark.parametrize("shell", SHELLS, ids=" ".join)
@given(value=values)
@example(value="")
@example(value="'; touch ran; '\"; touch ran; \"\n\n")
def test_a_value_arrives_as_that_exact_text_and_runs_nothing(shell, value, tmp_path):
    (tmp_path / "for a glob to match").touch()
    printed = run(compiled("\n".join(PLACES)), value, tmp_path, shell)
    assert printed == "".join(expected.format(value) for expected in PLACES.values())
    assert not (tmp_path / "ran").exists()


PIECES = [*["${v}"] * 4, *"'\"\\`$ \n#(){}", "$(", "$((", "))", "$'", "<<E\n", "\nE\n", "; show "]


@settings(max_examples=150)
@given(pieces=st.lists(st.sampled_from(PIECES), min_size=1, max_size=10))
def test_any_command_is_either_refused_or_keeps_its_values_inert(pieces, tmp_path):
    with suppress(ValueError):
        command = compiled("show " + "".join(pieces))
        for shell in SHELLS if command.template.names else ():
            for value in ("touch ran", "a[$(touch ran)]'\"; touch ran #\ntouch ran"):
                run(command, value, tmp_path, shell)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("${v}", "cannot be the command"),
        ("true && '${v}' now", "cannot be the command"),
        ("~/bin/${v}", "cannot be the command"),
        ("A=1 sudo -u bob timeout 5 ${v}", "cannot be the command"),
        ("if true; then 2>/dev/null ${v}; fi", "cannot be the command"),
        ("$(printf %s ${v})", "cannot be the command"),
        ("${v} `date", "cannot be the command"),
        ("find . -exec ${v} ';'", "cannot be the command"),
        ("PATH=${v} make", "which code runs"),
        ("eval echo ${v}", "`eval` would read"),
        ('eval "$(printf %s ${v})"', "`eval` would read"),
        ("/bin/bash -o pipefail -lc 'echo ${v}'", "`bash` would read"),
        ("docker exec db sh -c 'echo ${v}'", "`sh` would read"),
        ("python3 -c 'print(${v})'", "`python3` would read"),
        ("awk '/${v}/' log", "`awk` would read"),
        ("sed -e p -e s/a/${v}/ log", "`sed` would read"),
        ("ssh db systemctl restart ${v}", "`ssh` would read"),
        ("echo ${v} | tr a b |\n sh", "`sh` would read"),
        ("printf ${v}", "`printf` would read"),
        ("export ${v}", "`export` would read"),
        ("[ -v ${v} ]", r"`\[` would read"),
        ("echo `echo ${v}`", "backticks"),
        ("echo $((${v} + 1))", "arithmetic"),
        ("(( ${v} ))", "arithmetic"),
        ("echo $[${v}]", "arithmetic"),
        ("[[ ${v} -eq 1 ]]", r"\[\[ \]\]"),
        ("a=(x [${v}]=1)", "array"),
        ("echo ${HOME:${v}}", "shell's own"),
        ("echo $'${v}'", "not every shell"),
        ("cat <<END\n${v}\nEND", "here-document"),
        ("cat <<'END'\n${v}\nEND", "here-document"),
        ("echo \\${v}", "after a backslash"),
        ("echo >&${v}", "file descriptor"),
        ('echo "$(case a in a) echo "${v}";; esac)"', "`case`"),
        ("echo " + "$(" * 500 + "${v}", "levels deep"),
        ("echo ${v", "is not a value"),
        ("for f in *; do echo ${f}; done", r"unknown name 'f'.*write \$\$\{"),
    ],
)
def test_a_place_where_a_value_might_run_is_refused(command, cause):
    with pytest.raises(ValueError, match=cause):
        compiled(command)


@pytest.mark.parametrize(
    "command",
    [
        "sudo -n systemctl restart ${v}",
        "journalctl -u ssh --since ${v} > ${v}.log 2>&1",
        "python3 tidy.py ${v}",
        "awk -v job=${v} '$1 == job' log",
        "sed -n 1,5p ${v}",
        "export JOB=${v}; printf '%s' ${v} | sh ./report.sh",
        "echo ${v}; eval `ssh-agent`; [[ -n $X ]]",
    ],
)
def test_ordinary_uses_are_allowed(command):
    assert "KAIROS_VALUE_1" in compiled(command).script


@pytest.mark.parametrize(
    ("value", "cause"),
    [("a\0b", "NUL"), ("x" * 200_000, "128 kB"), (None, "no value")],
    ids=[1, 2, 3],
)
def test_a_value_that_no_command_can_take_is_an_error(value, cause):
    with pytest.raises(KairosError, match=cause):
        compiled("echo ${v}").environment({"v": value})
