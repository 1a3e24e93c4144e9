import click
from click.testing import CliRunner


@click.command()
@click.option("--workers", type=int, default="4")
def serve(workers):
    click.echo(workers * 2)


@click.command()
@click.pass_context
def start(context):
    context.invoke(serve)


def test_an_invoked_command_gets_converted_defaults():
    assert CliRunner().invoke(start).output == "8\n"
