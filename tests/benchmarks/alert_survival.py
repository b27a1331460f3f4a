"""50 kill -9 of the responder, at random moments while it takes and sends alerts.

One sender posts single critical alerts and another batches of ten high ones. The receiver takes
50 ms to answer, so that kills land inside sends. An alert is lost if it was answered with a 200
and never reached the receiver. A message is a repeat if it names an alert already delivered; one
such message after a kill is the send that was in flight.
"""

from tests.benchmarks.peers import print_table
from tests.support.alert_load import kill_under_load, responder_bench

KILLS = 50


def main():
    with responder_bench() as (kairos, receiver):
        found = kill_under_load(kairos, receiver, KILLS)
    counts = (found.acknowledged, found.lost, found.messages, found.repeated_messages)
    print_table(
        ("Kills", "Acknowledged", "Lost", "Messages", "Repeated", "Most repeats after one kill"),
        [(KILLS, *(f"{count:,}" for count in counts), found.repeats_per_kill)],
    )


if __name__ == "__main__":
    main()
