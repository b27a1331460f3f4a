"""A real D-Bus session with a notification server on it, and stand-ins for other programs."""

import json
import os
import pwd
import subprocess
import sys

from tests.support.tools import program, require
from tests.support.waiting import wait_for

SYSTEM_PYTHON = "/usr/bin/python3"
BUS = """<busconfig><type>session</type><listen>unix:path={socket}</listen><auth>EXTERNAL</auth>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
</policy></busconfig>"""
# Prints each notification, and clicks those that ask for it in their title.
SERVER = """
import ctypes, json, dbus, dbus.lowlevel
from dbus.mainloop.glib import DBusGMainLoop

NAME, PATH = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
ANSWERS = {
    "GetCapabilities": ("as", ["actions", "body", "body-markup"]),
    "GetServerInformation": ("ssss", "test", "test", "1", "1.2"),
    "Notify": ("u", 7),
}

def handle(bus, call):
    if call.get_member() not in ANSWERS:
        return dbus.lowlevel.HANDLER_RESULT_NOT_YET_HANDLED
    signature, *values = ANSWERS[call.get_member()]
    replies = [dbus.lowlevel.MethodReturnMessage(call)]
    replies[0].append(*values, signature=signature)
    if call.get_member() == "Notify":
        app, _, _, title, body, _, hints, _ = call.get_args_list()
        shown = {"app": app, "title": title, "body": body, "urgency": int(hints["urgency"])}
        print(json.dumps(shown | {"silent": "suppress-sound" in hints}), flush=True)
        if "click me" in title:
            replies.append(dbus.lowlevel.SignalMessage(PATH, NAME, "ActionInvoked"))
            replies[1].append(7, "default", signature="us")
            replies.append(dbus.lowlevel.SignalMessage(PATH, NAME, "NotificationClosed"))
            replies[2].append(7, 2, signature="uu")
    for reply in replies:
        bus.send_message(reply)

bus = dbus.SessionBus(mainloop=DBusGMainLoop())
bus.add_message_filter(handle)
bus.request_name(NAME)
print("{}", flush=True)
glib = ctypes.CDLL("libglib-2.0.so.0")
while True:
    glib.g_main_context_iteration(None, True)
"""
RECORDER = """#!{python}
import json, sys
with open(sys.argv[0] + ".calls", "a") as calls:
    calls.write(json.dumps(sys.argv[1:]) + "\\n")
"""


def start_bus(kairos):
    """A session bus for all that `kairos` starts from now on."""
    program("notify-send")
    accounts = {user.pw_uid for user in pwd.getpwall()}
    require(os.getuid() in accounts, "D-Bus admits only a user who has an account")
    socket, config = kairos.root / "bus", kairos.root / "bus.conf"
    config.write_text(BUS.format(socket=socket))
    kairos.spawn([program("dbus-daemon"), f"--config-file={config}"], stderr=subprocess.DEVNULL)
    wait_for(socket.exists, "the bus")
    kairos.environment["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={socket}"


def start_notification_server(kairos):
    """Returns a function that lists what has been shown."""
    found = subprocess.run([SYSTEM_PYTHON, "-c", "import dbus"], capture_output=True)
    require(found.returncode == 0, "python3-dbus is not installed")
    shown = kairos.root / "shown.out"
    with shown.open("w") as output:
        kairos.spawn([SYSTEM_PYTHON, "-c", SERVER], stdout=output)
    wait_for(lambda: _lines(shown), "the notification server")
    return lambda: _lines(shown)[1:]


def stand_in(folder, name):
    """Puts a program in `folder`. Returns a function that lists the arguments of its calls."""
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(RECORDER.format(python=sys.executable))
    (folder / name).chmod(0o755)
    return lambda: _lines(folder / f"{name}.calls")


def _lines(path):
    whole = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in whole]
