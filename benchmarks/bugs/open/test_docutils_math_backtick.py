from docutils.core import publish_doctree


def test_a_formula_may_hold_an_escaped_backtick():
    document = publish_doctree(r"So :math:`a \` b` holds.")
    assert document.astext() == r"So a \` b holds."
