class Relation
  @loads = 0
  class << self
    attr_accessor :loads
  end

  def inspect
    Relation.loads += 1
    "#<Relation>"
  end
end

def main
  rows = Relation.new
  nested = { rows: [rows] }
  items = (1..3).lazy.map { |item| item * 2 }
  puts Relation.loads, nested.size, items.next
end

main
