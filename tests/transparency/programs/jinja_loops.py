import jinja2


def describe(loop, missing):
    return loop.index, type(missing).__name__


def main():
    source = iter(range(4))
    text = "{% for n in source %}{{ describe(loop, absent) }}{{ take(source) }}{% endfor %}"
    template = jinja2.Template(text, undefined=jinja2.StrictUndefined)
    print(template.render(source=source, describe=describe, take=next))


main()
