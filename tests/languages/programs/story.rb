class Item
  def initialize(name, price) = (@name, @price = name, price)
end

def add(total, price)
  result = total + price # ADD
  result
end

prices = [3, 5, 7]
kettle = Item.new("kettle", 39)
total = 0
for price in prices
  total = add(total, price) # LOOP
end
puts "total #{total}" # PRINT
exit 3
