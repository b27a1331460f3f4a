import html
import re
from pathlib import Path
from urllib.parse import urlparse

import requests


def test_the_browser_gets_a_private_file_and_no_secret_in_its_arguments(kairos):
    kairos.start()
    arguments = kairos.root / "arguments"
    browser = kairos.root / "browser"
    browser.write_text(f'#!/bin/sh\necho "$@" > {arguments}\n')
    browser.chmod(0o755)
    kairos.run("open", env=kairos.environment | {"BROWSER": str(browser)})

    page = Path(urlparse(arguments.read_text().strip()).path)
    assert page == kairos.home.state / "run" / "open.html"
    assert page.stat().st_mode & 0o777 == 0o600
    assert kairos.token() not in page.read_text()
    link = html.unescape(re.search(r'url=([^"]*)', page.read_text())[1])
    with requests.Session() as browsing:
        assert browsing.get(link).ok
        assert browsing.get(f"{kairos.url()}/sessions").ok
    assert requests.get(link).status_code == 401

    printed = kairos.run("open", "--print").stdout
    assert requests.get(re.search(r"http://\S+", printed)[0]).ok


def test_without_the_daemon_it_says_how_to_start_it(kairos):
    assert "kairos up" in kairos.run("open", status=1).stderr
