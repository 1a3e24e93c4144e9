# Each method logs the lines that it runs, with t. A line marked `?` has no place for that.
def t(value)
  print " #{caller_locations(1, 1)[0].lineno}"
  value
end

def refuse(_) = raise("no")

def recover(n)
  refuse(n)
rescue RuntimeError
  n
end

def straight(n)
  a = t(n + 1)
  b = t(a * 2)
  t(b)
end

def guard_passed(n)
  return 0 if t(n < 0)
  n += t(1)
  t(n)
end

def guard_taken(n)
  return 0 unless t(n < 0)
  t(n)
end

def branches(n)
  if t(n == 0)
    t(5)
  elsif t(n == 2)
    t(6)
  else
    t(7)
  end
end

def repeated(n)
  while t(n > 0)
    n -= t(1)
  end
  t(n)
end

def never_entered(n)
  until t(n > 0)
    n += t(1)
  end
  t(n)
end

def matched(n)
  case t(n)
  when 1 then t(10)
  when 2 then t(20)
  else t(30)
  end
end

def with_a_block(n)
  t([1, 2]).each do |item|
    n += t(item)
  end
  t(n)
end

def skipping(n)
  t(5).times do |i|
    next if t(i == 0)
    break if t(i == n)
    t(0)
  end
  t(n)
end

def from_a_block(n)
  t([1, 2, 3]).each do |item|
    return item if t(item == n)
  end
  t(0)
end

def inline(n)
  doubled = t([1, n]).map { |item| item * 2 }
  t(doubled[1])
end

def rescuing(n)
  refuse(t(n))
  t(0)
rescue RuntimeError # ?
  t(n + 1)
end

def ensuring(n)
  return t(n)
ensure
  t(0)
  t(1)
end

def retrying(n)
  n += t(1)
  refuse(n) if t(n < 4)
  t(n)
rescue RuntimeError # ?
  retry if t(true)
end

def rescued_below(n)
  n = recover(t(n))
  t(n)
end

def escaping(n)
  refuse(t(n))
ensure
  t(0)
end

def recursive(n)
  return 1 if t(n == 0)
  rest = recursive(t(n - 1))
  t(n * rest)
end

def one_line(n) = t(n + 1)

%i[straight guard_passed guard_taken branches repeated never_entered matched with_a_block skipping
   from_a_block inline rescuing ensuring retrying rescued_below escaping recursive one_line].each do |shape|
  print "#{shape}:"
  result = send(shape, 2)
  puts " = #{result}"
rescue RuntimeError
  puts " raised"
end
