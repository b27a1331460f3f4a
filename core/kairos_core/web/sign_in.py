"""A browser's sign-in: a one-time ticket buys a cookie and a key.

Browsers send a cookie to every port of a host, so any local server that the user visits gets a
copy. The cookie therefore only reads. A change also needs the key, which the pages keep in storage
that no other port can reach and send as a header, which no other site can.
"""

import hashlib
import secrets
from datetime import timedelta
from hmac import compare_digest

from flask import Flask, request, session
from flask.sessions import SecureCookieSessionInterface

from kairos_core.addresses import Address
from kairos_core.clock import Clock
from kairos_core.tokens import Tokens
from kairos_core.units import MINUTE

KEY_HEADER = "X-Kairos-Key"
TICKET_SECONDS = 10 * MINUTE
MAX_TICKETS = 100
SIGNED_IN_FOR = timedelta(days=30)


class Tickets:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._expiries: dict[str, float] = {}

    def issue(self) -> str:
        ticket = secrets.token_urlsafe(24)
        self._expiries[_digest(ticket)] = self._clock.now() + TICKET_SECONDS
        for oldest in list(self._expiries)[:-MAX_TICKETS]:
            self._expiries.pop(oldest, None)
        return ticket

    def redeem(self, ticket: str) -> bool:
        return self._expiries.pop(_digest(ticket), 0) > self._clock.now()


class _Cookies(SecureCookieSessionInterface):
    digest_method = staticmethod(hashlib.sha256)

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def install_cookies(app: Flask, address: Address, tokens: Tokens) -> None:
    # Signed with the token, so that replacing the token signs every browser out.
    app.secret_key = tokens.admin
    app.session_interface = _Cookies()
    app.config.update(
        SESSION_COOKIE_NAME=f"kairos-{address.port}",
        # Not Strict, or a link in a notification would arrive signed out.
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=SIGNED_IN_FOR,
    )


def admit() -> str:
    """Signs this browser in, and returns its key."""
    key = secrets.token_urlsafe(24)
    session.permanent = True
    session["key"] = _digest(key)
    return key


def is_signed_in() -> bool:
    return "key" in session


def holds_key() -> bool:
    return compare_digest(_digest(request.headers.get(KEY_HEADER, "")), session["key"])


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
