import itertools

from cachetools import TTLCache


def main():
    ticks = itertools.count()
    cache = TTLCache(5, ttl=6, timer=ticks.__next__)
    cache["a"] = 1
    cache["b"] = 2
    print(list(cache), next(ticks))


main()
