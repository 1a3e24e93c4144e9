def answer(question)
  reply = question * 2
  reply # REPLY
end

$stdout.sync = true
puts "ready"
$stdin.each_line { |line| puts answer(line.to_i) }
