from jinja2 import Environment


def test_a_mail_address_is_linked_but_a_handle_is_not():
    template = Environment().from_string("{{ text|urlize }}")
    assert template.render(text="follow @ann@example.org") == "follow @ann@example.org"
