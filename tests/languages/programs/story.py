import sys


def add(total, price):
    result = total + price  # ADD
    return result  # noqa: RET504


prices = [3, 5, 7]
total = 0
for price in prices:
    total = add(total, price)  # LOOP
print("total", total)  # PRINT
sys.exit(3)
