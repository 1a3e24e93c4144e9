import mistune


def test_an_address_inside_a_link_is_not_linked_again():
    convert = mistune.create_markdown(escape=False, plugins=["url"])
    link = 'See <a href="/go">https://example.org</a>'
    assert convert(link) == f"<p>{link}</p>\n"
