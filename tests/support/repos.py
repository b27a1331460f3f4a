"""Real git repositories."""

import os
import subprocess


def git(folder, *arguments, at=None):
    dates = {f"GIT_{who}_DATE": f"{at:.0f} +0000" for who in ("AUTHOR", "COMMITTER")} if at else {}
    settings = ["user.name=Test", "user.email=test@example.org", "init.defaultBranch=main"]
    settings += ["protocol.file.allow=always", "maintenance.auto=false"]
    options = [part for setting in settings for part in ("-c", setting)]
    command = ["git", *options, "-C", str(folder), *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | dates, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write(path, text, at=None, append=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a" if append else "w") as file:
        file.write(text)
    if at:
        os.utime(path, (at, at))


def commit(folder, at=None):
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Work", at=at)


def make_repo(folder, pushed=True):
    """With one commit, and unless told otherwise a bare remote beside it that has the commit."""
    write(folder / "README.md", "A project\n")
    git(folder, "init", "-q", "--template=")
    commit(folder)
    if pushed:
        remote = folder.with_name(f"{folder.name}.git")
        git(folder, "init", "-q", "--bare", "--template=", remote)
        git(folder, "remote", "add", "origin", remote)
        git(folder, "push", "-q", "-u", "origin", "main")
    return folder
