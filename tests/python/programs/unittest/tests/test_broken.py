from shop import share

HALF = share(1, 0)
