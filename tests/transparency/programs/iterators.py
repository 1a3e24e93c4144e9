import itertools

import more_itertools
import toolz


def main():
    source = iter(range(9))
    ahead = more_itertools.peekable(source)
    again = more_itertools.seekable(source)
    view = more_itertools.SequenceView([1, 2])
    pairs, (left, right) = toolz.partition(2, source), itertools.tee(source)
    print(next(source), next(ahead), next(again), view[0], next(pairs), next(left), next(right))


main()
