"""The checks that every request passes before its route runs."""

from hmac import compare_digest

from flask import Flask, abort, request

from kairos_core.addresses import Address
from kairos_core.tokens import Tokens
from kairos_core.web.access import Access, access_of


def install_guards(app: Flask, address: Address, tokens: Tokens) -> None:
    @app.before_request
    def require_token() -> None:
        access = access_of(app.view_functions.get(request.endpoint or ""))
        if access is Access.ANYONE or (access is Access.METRICS and address.is_loopback):
            return
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        offered = given.strip().encode() if scheme.lower() == "bearer" else b""
        if compare_digest(offered, tokens.admin.encode()):
            return
        if not compare_digest(offered, tokens.ingest.encode()):
            abort(401, "send the token as `Authorization: Bearer TOKEN`")
        if access is Access.ADMIN:
            abort(403, "the ingest token can only post alerts and pings and read metrics")
