import markdown


def test_the_contents_show_an_escaped_character():
    converter = markdown.Markdown(extensions=["toc"])
    converter.convert(r"# snake\_case")
    assert converter.toc_tokens[0]["name"] == "snake_case"
