import pytest

from kairos_core.agents.messengers import Messengers
from tests.support.agents.staged import StagedClaudeCode


@pytest.fixture
def messengers(home):
    table = Messengers(home)
    yield table
    table.close()


@pytest.fixture
def claude():
    with StagedClaudeCode() as staged:
        yield staged
