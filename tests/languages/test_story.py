import pytest

from languages.story import LANGUAGES, tell


@pytest.mark.parametrize("name", [name for name in LANGUAGES if name != "daslang"])
def test_the_story(sandbox, agent, name):
    tell(agent, LANGUAGES[name], **LANGUAGES[name].install(sandbox))
