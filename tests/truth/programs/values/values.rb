require "set"

Point = Struct.new(:x, :y)
Size = Data.define(:width, :height)
class Account
  def initialize = (@cents, @owner = 1250, "ada")
end

def main
  negative = -7
  big = 2**70
  real = 0.1 + 0.2
  infinite = -Float::INFINITY
  ratio = Rational(1, 3)
  wave = Complex(1, 2)
  yes = true
  no = false
  nothing = nil
  symbol = :tag
  odd_symbol = :"two words"
  text = "plain é"
  lines = "two\nlines \"quoted\" \#{x}"
  like_an_object = "#<Foo:0x00ff>"
  like_a_failure = :"debug-mcp: no"
  empty = ""
  binary = "\xFF\x00".b
  array = [3, 5, 7]
  no_items = []
  mixed = [1, "a", nil, :b]
  nested = [[1], [2, 3]]
  hash = { "cup" => 2 }
  by_symbol = { a: 1, b: [2] }
  by_number = { 1 => "one", 40 => "forty" }
  no_keys = {}
  set = Set[4, 9]
  range = 1...4
  pattern = /a+b/i
  match = "x 12".match(/(?<n>\d+)/)
  point = Point.new(1, -2)
  size = Size.new(3, 4)
  account = Account.new
  kind = Account
  time = Time.utc(2020, 1, 2)
  failure = ArgumentError.new("bad")
  cycle = [1].tap { |it| it << it }
  long = "0123456789" * 1200 + "end"
  binding.then { |here| here.local_variables.each { puts "#{_1} = #{here.local_variable_get(_1).inspect}" } }
  puts "stop" # STOP
end

main
