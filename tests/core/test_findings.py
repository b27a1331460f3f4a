from hypothesis import given
from hypothesis import strategies as st

from kairos_core.evidence import Command, Evidence, File, Port, Remains
from kairos_core.findings import advice, findings
from kairos_core.resources import Resource
from kairos_core.units import GB, MB


def test_each_kind_of_finding_has_its_sentence():
    evidence = Evidence(
        commands=(
            Command("idle", "s1", (7,), disk_write_rate=0),
            Command("pytest", "s1", (8, 9), disk_write_rate=460 * MB),
        ),
        files=(
            File("/tmp/a.output", 140 * GB, 230 * MB, holder="pytest", holder_pid=8, session="s1"),
            File("/tmp/gone", 118 * GB, deleted=True, holder="codex", holder_pid=5),
            File("/tmp/old", 31 * GB, in_memory=True, leftover=True),
        ),
        ports=(Port(3000, "node", "s2"),),
        remains=(Remains("s2", "site", 1, 8 * GB),),
    )

    assert findings(evidence, Resource.DISK, {"s1": "api"}) == [
        'Largest commands: "pytest" (460 MB/s, 2 processes, in api).',
        'Growing: "/tmp/a.output" (140 GB, up 230 MB/s, held by "pytest", pid 8, in api).',
        'Deleted but still open: "/tmp/gone" (118 GB, held by "codex", pid 5).',
        'In tmpfs, which takes memory: "/tmp/old" (31 GB, a leftover of an ended session).',
        "Left running by ended sessions: site (1 process, 8 GB).",
        'Listening: port 3000 ("node").',
    ]
    deleting, stopping, removing = advice(evidence)
    assert deleting.startswith("Deleting will not help")
    assert "`kairos stop --leftovers`" in stopping
    assert "`kairos leftovers --remove-temp`" in removing


def test_no_evidence_makes_no_sentence():
    assert findings(Evidence(), Resource.MEMORY) == advice(Evidence()) == []


@given(st.text(), st.integers(1, 50))
def test_any_names_in_any_number_make_short_printable_sentences(name, count):
    file = File(name * 50, GB, deleted=True, holder=name, holder_pid=1, session="s")
    evidence = Evidence(files=(file,) * count, remains=(Remains("s", name, 1),) * count)

    for sentence in findings(evidence, Resource.DISK, {"s": name}) + advice(evidence):
        assert sentence.isprintable()
        assert len(sentence) < 1200
