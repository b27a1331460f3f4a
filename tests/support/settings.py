from kairos_core.documents import parse_document
from kairos_core.settings.model import Settings


def settings_from(text=""):
    """Settings as a user would write them."""
    return parse_document(text, "kairos.yaml").validate(Settings)


def merged(base, changes):
    return base | {
        key: merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
