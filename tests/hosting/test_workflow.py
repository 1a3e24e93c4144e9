import subprocess

from support import tools


def test_actionlint_accepts_the_workflow():
    actionlint = tools.require("actionlint", "bin/actionlint")
    workflow = tools.CHECKOUT / ".github" / "workflows" / "ci.yml"
    result = subprocess.run([actionlint, workflow], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
