import functools


@functools.cache
def price(item):
    return len(item)


class Order:
    def __init__(self):
        self.items = ["tea"]

    @functools.cached_property
    def total(self):
        return sum(map(price, self.items))

    def __repr__(self):
        return f"Order({self.total}, {price('tax')})"


def main():
    order = Order()
    order.items.append("milk")
    print(order.total, price.cache_info())


main()
