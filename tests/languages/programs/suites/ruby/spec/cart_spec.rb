RSpec.describe Cart do
  it('runs in its project') { expect(File).to exist('lib/cart.rb') }
  it('expects trouble') { expect { Cart.buy(9) }.to raise_error(Cart::TooDear) }
  it('skips') { skip 'not today' }
  it('raises') { Cart.buy(7) }

  it 'is known to fail' do
    pending
    expect(Cart.magnitude(-1)).to eq 1
  end

  it('has been mended') { pending }

  [[4, 4], [-1, 1], [9, 9]].each do |given, wanted|
    it("measures #{given}") { expect(Cart.magnitude(given)).to eq wanted }
  end

  it 'fails twice', :aggregate_failures do
    got = Cart.magnitude(-1)
    expect(got).to eq 1
    expect(got).to be > 0
  end

  it('misses a message') { expect(Cart).to receive(:buy) }
end
