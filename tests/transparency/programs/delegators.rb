require "delegate"

class Spy < BasicObject
  def initialize(calls) = @calls = calls
  def method_missing(name, *) = @calls.push(name).last
end

def main
  calls = []
  spy = Spy.new(calls)
  wrapped = SimpleDelegator.new([1, 2])
  spy.pay
  p calls, wrapped.size
end

main
