def double(n):
    """
    >>> double(2)
    4
    >>> count = 5
    >>> double(count)
    10
    """
    result = n * 2 if n < 5 else n
    return int(result)


def share(total, people):
    """
    >>> share(1, 0)
    1
    """
    return total / people
