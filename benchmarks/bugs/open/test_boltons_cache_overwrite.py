from boltons.cacheutils import LRU


def test_an_overwritten_entry_is_listed_with_its_new_value():
    cache = LRU(max_size=4)
    cache["rate"] = 1
    cache["rate"] = 2
    assert list(cache.items()) == [("rate", 2)]
