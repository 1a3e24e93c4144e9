import click
from click.testing import CliRunner


@click.command()
@click.option("--log", is_flag=False, flag_value="stderr", multiple=True)
def tool(log):
    click.echo(",".join(log))


def test_a_repeated_option_whose_value_is_optional():
    assert CliRunner().invoke(tool, ["--log", "app.log", "--log"]).output == "app.log,stderr\n"
