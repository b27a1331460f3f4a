"""Grafana's optional signature: HMAC-SHA256 of the body, with a timestamp if one is set."""

import hmac

from flask import abort, request

from kairos_core.settings.notifications import GrafanaSignature


def require_signature(settings: GrafanaSignature, body: bytes, now: float) -> None:
    if settings.timestamp_header:
        stamp = request.headers.get(settings.timestamp_header, "")
        if not stamp.isdecimal() or abs(now - float(stamp)) > settings.max_age:
            abort(401, f"{settings.timestamp_header} is missing or stale; check both clocks")
        body = stamp.encode() + b":" + body
    expected = hmac.new(settings.secret.get_secret_value().encode(), body, "sha256").hexdigest()
    given = request.headers.get(settings.header, "").strip().lower()
    if not hmac.compare_digest(given.encode(), expected.encode()):
        abort(
            401,
            f"{settings.header} is missing or wrong; give the contact point the secret from"
            " `notifications.intake.grafana`",
        )
