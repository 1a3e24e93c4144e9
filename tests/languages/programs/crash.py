def pick(prices, count):
    return prices[count]  # CRASH


pick([3, 5, 7], 3)
