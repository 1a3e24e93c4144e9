# Runs minitest or RSpec, and stops at each failure.
#
# Only the runner knows which exceptions are failures, and by then the stack is gone. So the frames
# of each raise are kept, and rdbg shows those.
module DebugMcpTesting
  RAISES_KEPT = 200
  RDBG = File.dirname(DEBUGGER__::Session.instance_method(:active?).source_location.first)
  FRAMES = :@__debugger_postmortem_frames

  @frames = {}.compare_by_identity
  @failures = Hash.new(0)
  @turn = Mutex.new

  class << self
    attr_accessor :has_run_a_test

    def run(runner, stops, name, count, *rest)
      files = rest.shift(Integer(count))
      @stops, @name, @names, pid = stops == 'stops', name, [], Process.pid
      TracePoint.new(:raise) { |point| remember(point.raised_exception) }.enable if @stops
      at_exit { say_that_none_ran unless has_run_a_test || Process.pid != pid }
      ARGV.replace(rest)
      runner == 'rspec' ? run_rspec(files) : run_minitest(files)
    end

    # Not on the exception itself, which a test may compare or marshal.
    def remember(error)
      @frames.shift if @frames.size >= RAISES_KEPT
      @frames[error] ||= DEBUGGER__.capture_frames(RDBG).reject { |frame| frame.path == __FILE__ }
    end

    def stop_at(error, test = '', address = '', place = nil)
      return unless @stops && DEBUGGER__::SESSION.active?

      first = error.respond_to?(:all_exceptions) ? error.all_exceptions.first : error
      frames = @frames[first] || remember(error)
      causes = causes_of(error)
      is_in_view = frames.any? { |frame| frame.path == File.expand_path(place[/.*(?=:)/]) } if place
      causes << "the example is at #{place}" if place && !is_in_view
      @turn.synchronize do
        earlier = (@failures[[test, address]] += 1) - 1
        fields = [error.class, error.message, test, address, earlier, *causes]
        packed = fields.map { |field| field.to_s[0, 4000].unpack1('H*') }.join(',')
        DEBUGGER__::SESSION.instance_variable_get(:@ui).puts("debug-mcp failure: #{packed}")
        carrier = error.dup
        carrier.instance_variable_set(FRAMES, frames)
        DEBUGGER__::SESSION.enter_postmortem_session(carrier)
      end
    end

    def chosen?(test, method)
      plain = method.sub(/\Atest_\d{4}_/, '')
      names = [test.to_s, *['', "#{test}#", "#{test}::"].product([method, plain]).map(&:join)]
      @names << plain
      @name.empty? || names.include?(@name) || method == "test_#{@name.gsub(/\s+/, '_')}"
    end

    # It collects failures, and does not raise them. A wrapper would show in their backtraces.
    def watch_aggregation
      return if @aggregation || !@stops

      @aggregation = TracePoint.new(:call) do |point|
        remember(point.binding.local_variable_get(point.parameters.first.last))
      end
      @aggregation.enable(target: RSpec::Expectations::FailureAggregator.instance_method(:call))
    end

    private

    def causes_of(error)
      causes = [error]
      causes << causes.last.cause while causes.last.cause && causes.size < 5
      causes.drop(1).map { |cause| "#{cause.class}: #{cause.message}" }
    end

    def say_that_none_ran
      checker = DidYouMean::SpellChecker.new(dictionary: @names) if defined?(DidYouMean)
      close = checker&.correct(@name)&.first
      warn "debug-mcp: no test matches.#{" Did you mean #{close}?" if close}"
    end

    def run_minitest(files)
      $0 = files.first if files.one?
      begin
        files.each { |file| require file }
      rescue SystemExit
        raise
      rescue Exception => e
        self.has_run_a_test = true # there is a better thing to say
        stop_at(e)
        raise
      end
      unless defined?(Minitest::Test)
        abort 'Only minitest and RSpec can pick a test by its name.' unless @name.empty?
        return self.has_run_a_test = true # a plain script, or another framework's
      end
      Minitest::Test.prepend(MinitestFailures)
      Minitest::Test.singleton_class.prepend(MinitestChoice)
      Minitest.autorun
    end

    def run_rspec(files)
      require 'rspec/core'
      RSpec::Core::Example.prepend(RSpecFailures)
      RSpec::Core::Reporter.prepend(RSpecOtherFailures)
      ARGV.concat(files)
      ARGV.push('--example', @name) unless @name.empty?
      RSpec.configuration.backtrace_exclusion_patterns << /#{Regexp.escape(__FILE__)}/
      RSpec::Core::Runner.invoke
    end
  end

  module MinitestChoice
    def runnable_methods
      super.select { |method| DebugMcpTesting.chosen?(self, method) }
    end
  end

  module MinitestFailures
    # Before the teardown, so that what the test has set up is still there.
    def capture_exceptions
      DebugMcpTesting.has_run_a_test = true
      super do
        yield
      rescue Minitest::Skip, *Minitest::Test::PASSTHROUGH_EXCEPTIONS
        raise
      rescue Exception => e
        error = e.is_a?(Minitest::UnexpectedError) ? e.error : e
        DebugMcpTesting.stop_at(error, "#{self.class}##{name}")
        raise
      end
    end
  end

  module RSpecFailures
    def run(...)
      DebugMcpTesting.has_run_a_test = true
      DebugMcpTesting.watch_aggregation if defined?(RSpec::Expectations)
      super
    end

    # A pending example's error is set aside, and is no failure.
    %i[set_exception set_aggregate_failures_exception].each do |method|
      define_method(method) do |error|
        super(error).tap do
          is_new = exception && !error.equal?(@debug_mcp_shown)
          @debug_mcp_shown = error
          DebugMcpTesting.stop_at(error, full_description, id, location) if is_new
        end
      end
    end
  end

  module RSpecOtherFailures
    def notify_non_example_exception(error, *)
      DebugMcpTesting.has_run_a_test = true # there is a better thing to say
      DebugMcpTesting.stop_at(error)
      super
    end
  end
end

DebugMcpTesting.run(*ARGV)
