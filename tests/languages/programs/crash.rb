def pick(prices, count)
  prices.fetch(count) # CRASH
end

pick([3, 5, 7], 3)
