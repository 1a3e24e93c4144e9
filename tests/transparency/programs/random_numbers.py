import random

import numpy
from sortedcontainers import SortedDict


def main():
    random.seed(1)
    generator = numpy.random.default_rng(1)
    values = generator.random(3)
    walker, table = values.flat, SortedDict(b=1, a=2)
    print(random.random(), generator.random(), next(walker), table.peekitem())


main()
