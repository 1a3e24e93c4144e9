import pyparsing as pp


def test_a_comment_may_hold_a_part_of_its_closer():
    comment = pp.QuotedString("{{", end_quote_char="}}.")
    assert comment.search_string("x {{a}}b}}. y").as_list() == [["a}}b"]]
