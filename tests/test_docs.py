import re
from pathlib import Path

import pytest

from kairos_core.documents import parse_document, plain_key
from kairos_core.settings.model import Settings
from tests.support.reference import DOCS, PAGES

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_is_what_the_code_says(name):
    assert (DOCS / name).read_text() == PAGES[name](), "run `make docs`"


def test_every_setting_is_explained():
    assert re.findall(r"^\| `(\S+)` \|[^|]*\|  \|$", PAGES["settings.md"](), re.MULTILINE) == []


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    for page in MANUAL:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    readme = MANUAL[0].read_text()
    assert [page.name for page in MANUAL[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_example_of_settings_loads():
    loaded = 0
    for page in MANUAL:
        for example in re.findall(r"^```(?:yaml|json)\n(.*?)^```", page.read_text(), re.M | re.S):
            document = parse_document(example, page.name)
            keys = set(map(plain_key, document.data)) if isinstance(document.data, dict) else set()
            if keys & set(Settings.model_fields):
                document.validate(Settings)
                loaded += 1
    assert loaded > 5
