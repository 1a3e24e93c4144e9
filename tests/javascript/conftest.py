from functools import partial

import pytest

from languages.conftest import agent, equipped, json_agent, sandbox  # noqa: F401
from support import node_projects


@pytest.fixture
def project(sandbox):  # noqa: F811
    return partial(node_projects.install, sandbox)
