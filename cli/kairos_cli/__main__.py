"""Where the `kairos` command begins."""

import os
import sys

from kairos_cli.daemon import HANDOVER


def main() -> None:
    # Before anything else is imported, since the daemon's master would hold it for ever.
    if handover := os.environ.pop(HANDOVER, None):
        from kairos_cli.daemon.master import Master

        sys.exit(Master(int(handover)).run())
    from kairos_cli.main import run_command

    run_command()


if __name__ == "__main__":
    main()
