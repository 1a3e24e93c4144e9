# Faults of rdbg and Ruby, mended from inside the program.

# It prints the backtrace, an array, with a method that takes only a string, and then gives up.
DEBUGGER__::SESSION.instance_variable_get(:@ui).singleton_class.prepend(Module.new do
  def puts(text = '')
    super(text.is_a?(Array) ? '' : text)
  end
end)

# It gives up a step on the line of any breakpoint, even one that will not stop there, and even at
# a return. Within a hook, any TracePoint tells which event is being handled.
current = TracePoint.new {}
DEBUGGER__::SESSION.singleton_class.prepend(Module.new do
  define_method(:stop_stepping?) do |file, line, id = nil|
    event = (current.event rescue nil) # there is no hook after an uncaught exception
    stops = event == :line && @bps[[file, line]].to_s.match?(/\(line\).*&& \(true\)$/)
    super(stops ? file : nil, line, id)
  end
end)

# Ruby may crash if a method's last hook is removed while it runs, so one always stays.
kept = {}
DEBUGGER__::LineBreakpoint.prepend(Module.new do
  define_method(:enable) do
    super()
    next if !@iseq || kept[@iseq]

    kept[@iseq] = TracePoint.new(@type) {}
    kept[@iseq].enable(target: @iseq, target_line: (@line if @type == :line))
  end
end)

# A method that an exception ends seems to return nil, so each thread notes if one is on its way.
TracePoint.new(:raise, *(:rescue if RUBY_VERSION >= '3.3')) do |point|
  thread = Thread.current
  thread[:debug_mcp_raising] = point.event == :raise unless thread[:debug_mcp_evaluating]
end.enable

# To name a frame it calls methods of the frame's object, which a proxy would pass on.
DEBUGGER__::FrameInfo.prepend(Module.new do
  def callee
    self._callee ||= binding&.eval('::Kernel.__callee__')
  end

  # A handler has a frame of its own, which would pass for another call of its method.
  def name
    %i[rescue ensure].include?(iseq&.type) ? "#{iseq.type} in #{super}" : super
  end

  private def get_singleton_class(object)
    super if Kernel === object
  end
end)
