# Each `if` says in which rounds its condition holds.
def held(round) = puts("held #{caller_locations(1, 1)[0].lineno} #{round}")

def check(round, word, number, thing, order)
  if word then held(round) end
  if number then held(round) end
  if thing then held(round) end
  if not number then held(round) end
  if word == "nil" then held(round) end
  if word =~ /^n/ then held(round) end
  if "#{word}!" == "!" then held(round) end
  if order&.fetch(:items)&.any? { |item| item > 5 } then held(round) end
  if number and number.zero? then held(round) end
  if order in { items: [_] } then held(round) end
end

orders = [nil, { items: [5] }, { items: [5, 9] }]
6.times do |round|
  n = round % 3
  check(round, ["", "nil", nil][n], [0, nil, 0.5][n], [[], false, :false][n], orders[n])
end
