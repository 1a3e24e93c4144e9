require 'test_helper'

class CartTest < Minitest::Test
  def test_runs_in_its_project = assert(File.exist?('lib/cart.rb'))

  def test_expects_trouble
    error = assert_raises(Cart::TooDear) { Cart.buy(9) }
    assert_empty error.instance_variables
    assert_raises(Minitest::Assertion) { flunk }
  end

  def test_skips = skip('not today')

  def test_rows
    [[4, 4], [-1, 1], [9, 9]].each do |given, wanted|
      assert_equal wanted, Cart.magnitude(given)
    end
  end

  def test_raises = Cart.buy(7)
end

describe Cart do
  it('has specs') { _(Cart.magnitude(-1)).must_be :>, 0 }
end
