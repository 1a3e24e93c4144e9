module Cart
  class TooDear < StandardError
    def initialize(price, limit) = super("#{price} is over #{limit}")
  end

  def self.magnitude(n)
    return -n if n < -1

    n
  end

  def self.buy(price)
    raise TooDear.new(price, 5) if price > 5
  end
end
