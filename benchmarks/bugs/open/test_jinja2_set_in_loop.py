from jinja2 import Environment

SOURCE = (
    "{% set row %}"
    "{% for n in numbers %}{% set cell = n * 2 %}{{ cell }} {% endfor %}"
    "{% endset %}{{ row }}"
)


def test_a_loop_inside_a_set_block():
    assert Environment().from_string(SOURCE).render(numbers=[1, 2]) == "2 4 "
