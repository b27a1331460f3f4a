"""Ordinary settings under which an incident fires and recovers within seconds."""

# The disk that the tests run on may itself be low, which is no part of any test.
ROOMY_DISK = {"machine": {"disk": {"floor": 0, "floor_share": 0}}}
QUICK = ROOMY_DISK | {
    "history": {"step": "0.5s"},
    "unusual_use": {
        "windows": {"short": "5s"},
        "floors": {"disk": {"short": "20MB"}},
        "recovery": {"after": "3s"},
    },
}
