"""`kairos open`."""

import html
import os
import socket
import sys
from contextlib import suppress

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import print_json
from kairos_core.client import Client
from kairos_core.files import write_whole
from kairos_core.home import Home
from kairos_core.running import find_running
from kairos_core.units import format_duration


@click.command("open")
@click.option("--print", "only_print", is_flag=True, help="Print the link and open no browser.")
@json_option
@with_home
def open_pages(home: Home, only_print: bool, as_json: bool) -> None:
    """Open the pages in your browser, signed in."""
    answer = Client(home).send("POST", "/api/v1/sign-in-links")
    running = find_running(home)
    assert running, "it has just answered"
    link = running.url + answer["path"]
    if as_json:
        print_json({"url": link, "valid_for_seconds": answer["valid_for_seconds"]})
        return
    browse = not only_print and _has_desktop()
    opening = "Opening your browser. If no page appears, use" if browse else "Open"
    lasts = format_duration(answer["valid_for_seconds"])
    click.echo(f"{opening} this link. It works once, within {lasts}:\n\n  {link}\n")
    address = running.address
    if address.local != address:
        click.echo(f"From another device, put {socket.gethostname()} for {address.local.host}.")
    elif address.is_loopback and "SSH_CONNECTION" in os.environ:
        click.echo(f"Forward the port first: ssh -L {address.port}:{address} <this machine>")
    # Last, since a browser named in BROWSER holds the command until it is closed.
    if browse:
        _open_in_browser(home, link)


def _has_desktop() -> bool:
    """With none, Python would start a text browser in this terminal."""
    named = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return named or (sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ)


def _open_in_browser(home: Home, link: str) -> None:
    """Through a private file, since every user of the machine can read a process's arguments."""
    import webbrowser

    page = home.folder("run") / "open.html"
    # On a full disk, the printed link still works.
    with suppress(OSError):
        write_whole(page, f'<meta http-equiv="refresh" content="0; url={html.escape(link)}">\n')
        webbrowser.open(page.as_uri())
