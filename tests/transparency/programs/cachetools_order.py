from cachetools import LFUCache, LRUCache


def main():
    recent, frequent = LRUCache(2), LFUCache(2)
    recent.update(a=1, b=2)
    frequent.update(a=1, b=2)
    print(recent["a"], frequent["a"])
    recent["c"] = frequent["c"] = 3
    print(sorted(recent), sorted(frequent))


main()
