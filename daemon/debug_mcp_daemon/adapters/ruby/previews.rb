# rdbg shows a value by calling `inspect`. Here it does so only if the bytecode merely reads.
module DebugMcpPreviews
  PURE = %i[! != % * + - / < <= == > >= [] class compact count empty? first format frozen? include?
            inspect is_a? join key? keys last length map name nil? object_id pretty_print round
            size sprintf strftime to_f to_i to_s upcase values].freeze
  WRITES = /\A(set(instancevariable|classvariable|global|constant)|invokesuper|invokeblock)/
  REMARK = ' [its inspect may have effects: evaluate it to run it]'.freeze
  # rdbg cuts a preview off long before these.
  MOST_ITEMS = 100
  MOST_OBJECTS = 5000

  # As `inspect` has it: `pp` would show a string as the sum of its lines.
  class OneLine < PP::SingleLine
    def pp(value)
      String === value ? text(value[0, 1000].inspect) : super
    end
  end

  def safe_inspect(value, max_length: 40, short: false)
    return DebugMcpPreviews.fields(value, 2) + REMARK unless DebugMcpPreviews.harmless?(value)
    return super unless short

    begin
      catch(out = DEBUGGER__::LimitedPP.new(max_length)) do
        OneLine.new(out).then { |printer| printer.guard_inspect_key { printer.pp(value) } }
      end
      out.buf
    rescue Exception
      super
    end
  end

  class << self
    def harmless?(value, names = %i[inspect pretty_print], seen = {}.compare_by_identity)
      return true if Module === value || seen[value]&.then { |known| (names - known).empty? }
      return false if seen.size > MOST_OBJECTS || !(Kernel === value)

      seen[value] = (seen[value] || []) | names
      called = []
      names.all? { |name| reads?(value, name, called) } &&
        parts(value).all? { |part| harmless?(part, names | (called & PURE), seen) }
    end

    def fields(value, depth)
      show = lambda do |part|
        next DEBUGGER__::LimitedPP.pp(part, 60) if harmless?(part)

        depth.zero? ? '...' : fields(part, depth - 1)
      end
      case value
      when Array then "[#{value.first(8).map(&show).join(', ')}#{', ...' if value.size > 8}]"
      when Hash
        pairs = value.first(8).map { |pair| pair.map(&show).join(' => ') }
        "{#{pairs.join(', ')}#{', ...' if value.size > 8}}"
      else
        shown = variables(value).first(8).map { |name, part| " #{name}=#{show[part]}" }
        "#<#{ask(value, :class)}#{shown.join(',')}>"
      end
    end

    private

    # Through Kernel, since a proxy answers to everything.
    def ask(value, name, *arguments)
      Kernel.instance_method(name).bind_call(value, *arguments)
    end

    def variables(value)
      ask(value, :instance_variables).map { |name| [name, ask(value, :instance_variable_get, name)] }
    end

    def parts(value)
      items = case value
              when Array, Struct, (Set if defined?(Set)) then value.first(MOST_ITEMS)
              when Hash then value.first(MOST_ITEMS).flatten(1)
              else defined?(Data) && Data === value ? value.to_h.values : []
              end
      items + variables(value).map(&:last)
    end

    # Whether its method of this name only reads. `called` gathers what that calls.
    def reads?(value, name, called)
      kind = ask(value, :class)
      is_defined = kind.method_defined?(name) || kind.private_method_defined?(name)
      return PURE.include?(name) unless is_defined

      method = ask(value, :method, name)
      file, = method.source_location
      code = RubyVM::InstructionSequence.of(method)
      return true if file&.start_with?(RbConfig::CONFIG['rubylibdir'], '<internal:')
      # Without code, it is an attribute's reader or writer, or is written in C.
      return !name.end_with?('=') if !code && (file || method.owner < Struct)
      return PURE.include?(name) unless code

      steps = code.to_a.flatten
      return false if steps.any? { |step| Symbol === step && WRITES.match?(step) }

      names = steps.grep(Hash).filter_map { |call| call[:mid] } - called
      called.concat(names)
      names.all? { |other| reads?(value, other, called) }
    end
  end
end

DEBUGGER__.singleton_class.prepend(DebugMcpPreviews)
