"""The errors that reach a user as one line: the cause, then the mend."""


class KairosError(Exception):
    """Something failed, though the request was sound."""

    exit_status = 1
    http_status = 500


class BadInputError(KairosError):
    """A file, an argument or a body cannot be used as it is."""

    exit_status = 2
    http_status = 400


class NotFoundError(BadInputError):
    """What was named does not exist."""

    http_status = 404


class RefusedError(KairosError):
    """The request is sound, but the present state rules it out."""

    http_status = 409


class UnavailableError(KairosError):
    """A part is stopped or overloaded; the same request may work later."""

    http_status = 503
