import pyparsing as pp


def test_a_word_starts_after_punctuation():
    number = pp.WordStart(pp.alphanums) + pp.Word(pp.nums)
    assert number.search_string("a1 (22) 333").as_list() == [["22"], ["333"]]
