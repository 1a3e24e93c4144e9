# Each function logs the lines that it runs, with t. A line marked `?` has no place for that.
# ruff: noqa: E701, RET505
import contextlib
import sys


def t(value):
    print("", sys._getframe(1).f_lineno, end="")
    return value


def refuse(_):
    raise RuntimeError("no")


def recover(n):
    try:
        refuse(n)
    except RuntimeError:
        return n


def straight(n):
    a = t(n + 1)
    b = t(a * 2)
    return t(b)


def guard_passed(n):
    if t(n < 0): return 0  # fmt: skip
    n += t(1)
    return t(n)


def guard_taken(n):
    if t(n > 0): return 0  # fmt: skip
    return t(n)


def branches(n):
    if t(n == 0):
        return t(5)
    elif t(n == 2):
        return t(6)
    else:
        return t(7)


def repeated(n):
    while t(n > 0):
        n -= t(1)
    else:
        t(0)
    return t(n)


def never_entered(n):
    for _ in t([]):
        n += t(1)
    return t(n)


def skipping(n):
    for i in range(5):  # ?
        if t(i == 0):
            continue  # ?
        if t(i == n):
            break  # ?
        t(0)
    return t(n)


def inline(n):
    doubled = [item * 2 for item in t([1, n])]
    return t(sum(item for item in doubled))


def catching(n):
    try:  # ?
        refuse(t(n))
        t(0)
    except t(KeyError):
        t(1)
    except t(RuntimeError):
        return t(n + 1)


def finishing(n):
    try:  # ?
        return t(n)
    finally:  # ?
        t(0)
        t(1)


def overriding(n):
    for _ in range(2):  # ?
        try:  # ?
            refuse(t(n))
        except t(RuntimeError):
            continue  # ?
        finally:  # ?
            n += t(1)
    return t(n)


def suppressing(n):
    with contextlib.suppress(RuntimeError):  # ?
        refuse(t(n))
        t(0)
    return t(n)


def caught_below(n):
    n = recover(t(n))
    return t(n)


def escaping(n):
    try:  # ?
        refuse(t(n))
    finally:  # ?
        t(0)


def recursive(n):
    if t(n == 0):
        return t(1)
    rest = recursive(t(n - 1))
    return t(n * rest)


def nested(n):
    def inner():  # ?
        return n + 1

    return t(inner())


def named_like_a_keyword(n):
    returned = t(n)
    raise_by = t(1)
    return t(returned + raise_by)


def falling_off(n):
    if t(n):
        t(n)


for shape in (
    *(straight, guard_passed, guard_taken, branches, repeated, never_entered, skipping, inline),
    *(catching, finishing, overriding, suppressing, caught_below, escaping, recursive, nested),
    *(named_like_a_keyword, falling_off),
):
    print(f"{shape.__name__}:", end="")
    try:
        print(" =", shape(2))
    except RuntimeError:
        print(" raised")
