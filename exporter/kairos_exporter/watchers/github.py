"""GitHub's REST API, used as its guide says: in turn, conditionally, and never past a limit."""

import json
import os
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

from kairos_core.clock import Clock
from kairos_core.errors import KairosError, UnavailableError
from kairos_core.expressions.values import as_number, look_up
from kairos_core.settings.watches.git import GITHUB_API, GitWatch
from kairos_core.subprocesses import run_command
from kairos_core.text import printable
from kairos_core.units import HOUR, MINUTE, format_duration
from kairos_exporter.watchers.fetching import Answer, NoAnswerError, fetch
from kairos_exporter.watchers.watcher import Surroundings

MAX_PAGES = 10
MAX_PAGE_BYTES = 16_000_000
MAX_PAGES_CACHED = 1000
# After no answer, the other repositories need not each wait for none.
PAUSE_AFTER_TIMEOUT = 10
TOKEN_KEPT_SECONDS = 5 * MINUTE

_GIVE_A_TOKEN = "run `gh auth login`, or set GITHUB_TOKEN or the watch's `github.token`"

T = TypeVar("T")


@dataclass(frozen=True)
class _Page:
    etag: str
    items: Sequence[Any]
    following: str | None


def site_of(api: str) -> str:
    """GitHub's own clouds serve the API from a subdomain; Enterprise Server, from a path."""
    address = urlsplit(api)
    return address.netloc if address.path.strip("/") else address.netloc.removeprefix("api.")


class GitHub:
    @classmethod
    def shared(cls, watch: GitWatch, around: Surroundings) -> "GitHub":
        """Watches with one server and token have one rate limit, and so one client."""
        key = (cls, watch.github.api, watch.github.token, watch.timeout)
        client: GitHub = around.shared.setdefault(key, cls(watch, around.clock))
        return client

    def __init__(self, watch: GitWatch, clock: Clock) -> None:
        self._settings = watch.github
        self._api = watch.github.api.rstrip("/")
        self._timeout = watch.timeout
        self._clock = clock
        self._turn = threading.Lock()
        self._pages: dict[str, _Page] = {}
        self._token, self._token_at = "", float("-inf")
        self._silent_until, self._silent_because = 0.0, ""
        self._refusals = 0

    def items(self, path: str, pick: Callable[[Any], Sequence[T]]) -> Iterator[T]:
        """What `pick` takes from each page's JSON. Only that is cached: pages are large."""
        url: str | None = self._api + path
        for _ in range(MAX_PAGES):
            # The token goes to no other server, wherever a link may point.
            if url is None or urlsplit(url)[:2] != urlsplit(self._api)[:2]:
                return
            with self._turn:
                page = self._get(url, pick)
            yield from page.items
            url = page.following

    def _get(self, url: str, pick: Callable[[Any], Sequence[Any]]) -> _Page:
        if self._clock.now() < self._silent_until:
            raise UnavailableError(self._silent_because)
        known = self._pages.pop(url, None)
        answer = self._fetch(url, known.etag if known else "")
        self._heed_limits(answer)
        if answer.status != 304 or known is None:
            if answer.status != 200:
                raise self._refusal(answer)
            try:
                items = pick(json.loads(answer.body))
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                raise UnavailableError("GitHub's answer is not what its API describes") from None
            known = _Page(answer.headers.get("ETag", ""), items, answer.next_page)
        self._pages[url] = known
        if len(self._pages) > MAX_PAGES_CACHED:
            del self._pages[next(iter(self._pages))]
        return known

    def _fetch(self, url: str, etag: str) -> Answer:
        began = self._clock.now()
        if abs(began - self._token_at) > TOKEN_KEPT_SECONDS:
            self._token, self._token_at = self._find_token().strip(), began
        # No version is named: a retired one gets a 410, while no name gets the oldest still served.
        headers = {"Accept": "application/vnd.github+json"}
        headers |= {"Authorization": f"Bearer {self._token}"} if self._token else {}
        headers |= {"If-None-Match": etag} if etag else {}
        try:
            return fetch(url, headers, self._timeout, MAX_PAGE_BYTES)
        except NoAnswerError as error:
            because = f"cannot reach GitHub: {error}"
            if self._clock.now() - began >= self._timeout:
                self._fall_silent(PAUSE_AFTER_TIMEOUT, because)
            raise UnavailableError(because) from None

    def _find_token(self) -> str:
        if self._settings.token:
            return self._settings.token.get_secret_value()
        token = os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN")
        if token and self._api == GITHUB_API:
            return token
        if shutil.which("gh") is None or not self._api.startswith("https:"):
            return ""
        host = site_of(self._api)
        # gh would hand these out for a host that they were not made for.
        env = {name: text for name, text in os.environ.items() if not name.endswith("_TOKEN")}
        finished = run_command(["gh", "auth", "token", "--hostname", host], timeout=10, env=env)
        return finished.output if finished.ok else ""

    def _heed_limits(self, answer: Answer) -> None:
        is_spent = answer.headers.get("X-RateLimit-Remaining") == "0"
        told = as_number(answer.headers.get("Retry-After"))
        reset = as_number(answer.headers.get("X-RateLimit-Reset")) if is_spent else None
        is_refused = answer.status == 429 or (
            answer.status == 403
            and (is_spent or bool(told) or b"rate limit" in answer.body.lower())
        )
        self._refusals = self._refusals + 1 if is_refused else 0
        if not is_refused and not reset:
            return
        pause = told or (reset - self._clock.now() if reset else MINUTE * 2 ** (self._refusals - 1))
        pause = min(max(pause, 1), 2 * HOUR)
        mend = "lengthen `interval`" if self._token else _GIVE_A_TOKEN
        self._fall_silent(
            pause, f"GitHub's rate limit is reached, for {format_duration(pause)}; {mend}"
        )
        if is_refused:
            raise UnavailableError(self._silent_because)

    def _fall_silent(self, seconds: float, because: str) -> None:
        self._silent_until, self._silent_because = self._clock.now() + seconds, because

    def _refusal(self, answer: Answer) -> KairosError:
        message = look_up(answer.body.decode(errors="replace"), "message") or "no reason given"
        said = f"GitHub answered {answer.status} ({printable(str(message), 100)})"
        if answer.status >= 500:
            return UnavailableError(said)
        if answer.status not in (401, 403, 404):
            return KairosError(said)
        # To anyone who may not see it, a private repository is one that does not exist.
        if not self._token:
            return KairosError(f"{said}; a private repository needs a token: {_GIVE_A_TOKEN}")
        mend = "the token must be valid, and allowed to read statuses and checks"
        if self._token.startswith("github_pat_"):
            mend = "a fine-grained token cannot read a private repo's checks; use a classic one"
        return KairosError(f"{said}; {mend}")
