class Account
  attr_reader :lock

  def initialize
    @lock = Mutex.new
    @rows = nil
  end

  def rows = @rows ||= [@lock.locked?]
  def inspect = @lock.synchronize { "#<Account #{rows}>" }
end

def main
  account = Account.new
  account.lock.synchronize do
    p account.rows
  end
end

main
