from tests.support.culprits.bystanders import play_rounds
from tests.support.tools import program, require_root


def test_no_bystander_is_listed_or_signalled(kairos):
    """tests/benchmarks/bystanders.py plays a thousand rounds."""
    require_root("reuse pids in a pid namespace")
    program("unshare")

    totals = play_rounds(100, kairos.root / "rounds")

    assert min(totals[count] for count in ("rounds", "reused_pids", "listed", "stopped")) >= 100
