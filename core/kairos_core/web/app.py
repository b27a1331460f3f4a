"""The Flask app that each part serves."""

from collections.abc import Callable, Collection, Sequence

from flask import Blueprint, Flask

from kairos_core.addresses import Address
from kairos_core.tokens import Tokens
from kairos_core.web.bodies import install_body_limits
from kairos_core.web.failures import install_failures, invalid_request
from kairos_core.web.guards import install_guards
from kairos_core.web.openapi import openapi_routes
from kairos_core.web.sign_in import install_cookies


class _App(Flask):
    # flask-openapi3's blueprints call this when a request does not fit its model.
    validation_error_callback = staticmethod(invalid_request)


def create_app(
    address: Address,
    tokens: Tokens,
    blueprints: Sequence[Blueprint],
    proxy_hosts: Callable[[], Collection[str]] = tuple,
) -> Flask:
    app = _App("kairos", static_folder=None)
    app.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
    app.url_map.merge_slashes = False
    install_cookies(app, address, tokens)
    install_guards(app, address, tokens, proxy_hosts)
    install_body_limits(app)
    install_failures(app)
    for blueprint in (*blueprints, openapi_routes()):
        app.register_blueprint(blueprint)
    return app
