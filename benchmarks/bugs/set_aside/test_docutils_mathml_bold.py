from docutils.core import publish_parts


def test_a_bold_letter_in_mathml():
    settings = {"math_output": "MathML"}
    parts = publish_parts(r":math:`\mathbf{v}`", writer_name="html5", settings_overrides=settings)
    assert 'mathvariant="bold"' in parts["body"]
