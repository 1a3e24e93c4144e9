import click
from click.testing import CliRunner


@click.command()
@click.option("-v", count=True, help="Say more.")
def tool(v):
    pass


def test_help_shows_no_range_for_a_counter():
    output = CliRunner().invoke(tool, ["--help"]).output
    assert output.splitlines()[3].split() == ["-v", "Say", "more."]
