"""macOS: libproc, sysctl and nettop."""
