"""Ping URLs in the shape of Healthchecks', for jobs that cannot run `kairos job`."""

from contextlib import suppress

from flask import Blueprint, Response, request
from werkzeug.exceptions import RequestEntityTooLarge

from kairos_core.clock import Clock
from kairos_core.errors import BadInputError, UnavailableError
from kairos_core.excerpts import describe_ending
from kairos_core.home import Home
from kairos_core.jobs import JobReports, job_name
from kairos_core.web.access import Access, allow

BODY_BYTES_READ = 10_000
# Past this, the ping counts without its body.
MAX_BODY_BYTES = 2**30


def ping_routes(home: Home, clock: Clock) -> Blueprint:
    routes = Blueprint("pings", __name__)
    reports = JobReports(home)

    @routes.route("/ping/<job>", methods=["GET", "POST"], strict_slashes=False)
    @routes.route("/ping/<job>/<signal>", methods=["GET", "POST"], strict_slashes=False)
    @allow(Access.INGEST)
    def ping(job: str, signal: str = "0") -> Response:
        name, now = job_name(job), clock.now()
        output = _end_of_body()
        try:
            if signal == "start":
                reports.started(name, now)
            elif signal != "log":
                ending = _ending(signal)
                reports.ended(name, now, describe_ending(ending, output) if ending else "")
        except OSError as error:
            raise UnavailableError(f"cannot keep the report: {error.strerror}") from None
        headers = {"Ping-Body-Limit": str(BODY_BYTES_READ)}
        return Response("OK", headers=headers, mimetype="text/plain")

    return routes


def _end_of_body() -> str:
    """A job that fails often has a long log, and its report must not be refused for that."""
    request.max_content_length = MAX_BODY_BYTES
    end = b""
    with suppress(RequestEntityTooLarge):
        while chunk := request.stream.read(2**16):
            end = (end + chunk)[-BODY_BYTES_READ:]
    return end.decode(errors="replace")


def _ending(signal: str) -> int | str:
    if signal == "fail":
        return "reported a failure"
    if not (signal.isdecimal() and len(signal) <= 3 and int(signal) <= 255):
        raise BadInputError("end the address with /start, /fail, /log or a status from 0 to 255")
    return int(signal)
