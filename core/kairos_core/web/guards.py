"""The checks that every request passes before its route runs. docs/security.md has the reasons."""

from collections.abc import Callable, Collection
from hmac import compare_digest
from ipaddress import ip_address

from flask import Flask, Response, abort, request

from kairos_core.addresses import Address
from kairos_core.text import printable
from kairos_core.tokens import Tokens
from kairos_core.web import sign_in
from kairos_core.web.access import Access, access_of

SAFE_METHODS = ("GET", "HEAD")
# No public name server can answer for these, so none can be rebound to this machine. The last two
# are how a container reaches its host.
LOCAL_NAMES = ("localhost", "host.docker.internal", "host.containers.internal")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
NO_TOKEN = (
    "send the token as `Authorization: Bearer TOKEN`; in a browser, sign in with `kairos open`"
)


def install_guards(
    app: Flask, address: Address, tokens: Tokens, proxy_hosts: Callable[[], Collection[str]]
) -> None:
    @app.before_request
    def guard() -> None:
        host = _host_name()
        local = address.is_loopback and _is_local(host)
        # Beyond loopback any name will do: there a rebound name gets nothing without a token.
        if address.is_loopback and not local and host not in proxy_hosts():
            abort(
                403,
                f"Kairos does not answer to the name {printable(host, 80)!r}; use localhost,"
                " or list the name under `proxy_hosts` in kairos.yaml",
            )
        _refuse_other_sites()
        access = access_of(app.view_functions.get(request.endpoint or ""))
        if access is not Access.ANYONE and not (access is Access.METRICS and local):
            _require_credentials(access, tokens)

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def _host_name() -> str:
    host = request.headers.get("Host", "").lower()
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _is_local(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host in LOCAL_NAMES


def _refuse_other_sites() -> None:
    """Only browsers send these headers. Another port of this machine is another site too."""
    headers = request.headers
    origin = headers.get("Origin")
    foreign = origin is not None and origin.partition("://")[2] != headers.get("Host")
    follows_link = request.method in SAFE_METHODS and headers.get("Sec-Fetch-Mode") == "navigate"
    embedded = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not follows_link
    if foreign or embedded:
        abort(403, "another site sent this request; use Kairos's own pages")


def _require_credentials(access: Access, tokens: Tokens) -> None:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    offered = given.strip().encode() if scheme.lower() == "bearer" else b""
    if compare_digest(offered, tokens.admin.encode()):
        return
    if compare_digest(offered, tokens.ingest.encode()):
        # A mistyped address is told as such, and not as a fault of the token.
        if access is Access.ADMIN and request.endpoint:
            abort(403, "the ingest token can only post alerts and pings and read metrics")
        return
    # A ping changes state on GET, so a link on any site could send one with the cookie.
    if access is Access.INGEST or not sign_in.is_signed_in():
        abort(401, NO_TOKEN)
    if request.method not in SAFE_METHODS and not sign_in.holds_key():
        abort(403, "this browser may look but not change; sign in again with `kairos open`")
