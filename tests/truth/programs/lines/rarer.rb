# As lines.rb, with shapes that are less common.
def t(value)
  print " #{caller_locations(1, 1)[0].lineno}"
  value
end

def refuse(_) = raise("no")
def twice = [yield(1), yield(2)]

def at_least_once(n)
  begin
    n -= t(1)
  end while t(n > 0)
  t(n)
end

def ranged(n)
  for item in t([1, 2])
    n += t(item)
  end
  t(n)
end

def endless(n)
  loop do # ?
    n += t(1)
    break if t(n > 3)
  end
  t(n)
end

def continued(n)
  while t(n < 5)
    n += t(1)
    next if t(n == 3)
    break if t(n == 4)
    t(0)
  end
  t(n)
end

# Nothing tells its last test from a break.
def continued_to_the_end(n)
  while n < 4 # ?
    n += t(1)
    break if t(n == 9)
  end
  t(n)
end

def nested(n)
  while t(n < 4)
    m = t(0)
    until t(m == 1)
      m += t(1)
    end
    n += t(1)
  end
  t(n)
end

def inner_handler(n)
  begin
    refuse(t(n))
  rescue RuntimeError # ?
    n += t(1)
  else
    t(0)
  ensure
    n += t(1)
  end
  t(n)
end

def nothing_raised(n)
  n += t(1)
rescue RuntimeError # ?
  t(0)
else
  t(n)
end

def rescued_in_a_block(n)
  t([1, 2]).each do |item|
    refuse(n) if t(item == 1)
    t(0)
  rescue RuntimeError # ?
    n += t(1)
  end
  t(n)
end

def raised_again(n)
  refuse(t(n))
rescue RuntimeError # ?
  raise if t(true)
end

def thrown(n)
  catch(t(:done)) do
    throw :done if t(n > 0)
    t(0)
  end
  t(n)
end

def yielded(n)
  twice do |item| # ?
    n += t(item)
  end
  t(n)
end

def with_a_lambda(n)
  add = ->(m) do # ?
    return t(m + 1)
  end
  n = add.call(t(n))
  t(n)
end

def patterned(n)
  case t([n])
  in [1] # ?
    t(10)
  in [m] # ?
    t(m)
  end
end

def worded(n)
  text = t(<<~TEXT)
    return
    end
  TEXT
  t(n < 0) and return 0
  t(text.size)
end

def defaults(n,
             step: 1)
  n += t(step)
  t(n)
end

def modified(n)
  n = refuse(t(n)) rescue 7
  t(n)
end

%i[at_least_once ranged endless continued continued_to_the_end nested inner_handler nothing_raised
   rescued_in_a_block raised_again thrown yielded with_a_lambda patterned worded defaults
   modified].each do |shape|
  print "#{shape}:"
  result = send(shape, 2)
  puts " = #{result}"
rescue RuntimeError
  puts " raised"
end
