"""A service: its status, its text and its certificate."""

import socket
import ssl
from collections.abc import Sequence
from urllib.parse import urlsplit

from kairos_core.readings import Finding, Reading
from kairos_core.settings.watches.http import HttpWatch
from kairos_core.text import printable
from kairos_core.units import count_of, format_duration
from kairos_exporter.watchers.fetching import NoAnswerError, OfflineError, fetch
from kairos_exporter.watchers.watcher import Watcher

MAX_BODY_BYTES = 1_000_000


class HttpWatcher(Watcher[HttpWatch]):
    def look(self) -> Sequence[Reading]:
        began = self.around.clock.awake()
        status, fault = self._request()
        seconds = self.around.clock.awake() - began
        self.memory["failures"] = failures = self.memory.get("failures", 0) + 1 if fault else 0
        self.is_unsure = 0 < failures < self.watch.tries
        values: dict[str, float] = {"consecutive_failures": failures}
        # One lost request must not raise a critical alert through `status != 200` either.
        if not self.is_unsure:
            values |= {"down": int(bool(fault)), "status": status}
        values |= {} if fault else {"response_time": seconds}
        # Without the user, the password and the query, any of which may be a secret.
        parts = urlsplit(self.watch.url)
        site = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        summary = fault or f"answered {status} in {seconds * 1000:,.0f} ms"
        fields = {"url": site, "status": str(status), "consecutive": str(failures), "error": fault}
        tried = f" ({count_of(failures, 'failure')} in a row)" if failures else ""
        findings = {
            "service_down": Finding(
                f"{self.name} is down", f"{site}: {summary}{tried}.", "", fields
            ),
            "service_slow": Finding(f"{self.name} is slow", f"{site}: {summary}.", "", fields),
        }
        wants_certificate = parts.scheme == "https" and self.watch.uses("certificate_expires_in")
        expires = self._certificate_end() if wants_certificate and status else None
        if expires is not None:
            values["certificate_expires_in"] = left = expires - self.around.clock.now()
            title = f"{self.name}: its certificate expires in {format_duration(left)}"
            findings["certificate_expiring"] = Finding(title, f"At {site}.", "Renew it.", fields)
        is_unread = wants_certificate and status and expires is None
        caveat = "its certificate cannot be read directly; is there a proxy?" if is_unread else ""
        return [self.reading(values=values, findings=findings, summary=summary, caveat=caveat)]

    def _request(self) -> tuple[int, str]:
        """The status, and what is wrong, if anything."""
        watch = self.watch
        headers = {name: value.get_secret_value() for name, value in watch.headers.items()}
        limit = MAX_BODY_BYTES if watch.contains else 0
        # Where a redirect is the right answer, it must not be followed.
        follow = not any(300 <= status < 400 for status in watch.status)
        try:
            answer = fetch(watch.url, headers, watch.timeout, limit, watch.ca_file, follow)
        except OfflineError:
            raise
        except NoAnswerError as error:
            return 0, str(error)
        if answer.status not in (watch.status or range(400)):
            return answer.status, f"answered with status {answer.status}"
        if watch.contains and watch.contains.encode() not in answer.body:
            return answer.status, f"the answer lacks {printable(watch.contains, 60)!r}"
        return answer.status, ""

    def _certificate_end(self) -> float | None:
        """By a handshake of its own, since requests does not give the certificate out."""
        import requests.utils

        parts = urlsplit(self.watch.url)
        trusted = self.watch.ca_file or requests.utils.DEFAULT_CA_BUNDLE_PATH
        try:
            context = ssl.create_default_context(cafile=trusted)
            with (
                socket.create_connection(
                    (parts.hostname, parts.port or 443), self.watch.timeout
                ) as raw,
                context.wrap_socket(raw, server_hostname=parts.hostname) as secured,
            ):
                return ssl.cert_time_to_seconds(str((secured.getpeercert() or {})["notAfter"]))
        except OSError:
            return None
