"""A program gets its arguments as they were given, and an expression runs once."""

import pytest

from support.replies import values

ARGUMENTS = ["--name", "", "${workspaceFolder}", "$HOME", "a b", "'\"*"]
ECHOES = {
    "a.py": "import sys\nfor word in sys.argv[1:]: print(f'<{word}>')\n",
    "a.js": "for (const word of process.argv.slice(2)) console.log(`<${word}>`);\n",
    "a.rb": 'ARGV.each { |word| puts "<#{word}>" }\n',
    "a.c": "#include <stdio.h>\n"
    'int main(int n, char **w) { while (*++w) printf("<%s>\\n", *w); }\n',
    "a.go": 'package main\nimport ("fmt"; "os")\n'
    'func main() { for _, w := range os.Args[1:] { fmt.Printf("<%s>\\n", w) } }\n',
}


@pytest.mark.parametrize(("file", "adapter"), [*((file, None) for file in ECHOES), ("a.c", "gdb")])
def test_arguments_arrive_as_given(sandbox, agent, file, adapter):
    sandbox.write(file, ECHOES[file])
    reply = agent.call("start_debugging", program=file, args=ARGUMENTS, adapter=adapter, timeout=50)
    assert reply["output"] == [f"<{word}>" for word in ARGUMENTS]


CHARGES = {
    "a.js": """
        let charges = 0;
        function charge(id) { charges++; throw new Error("customer not found"); }
        function inner() {
          return charge && 1;
        }
        function outer(id) { return inner() + id; }
        outer(7);
    """,
    "a.rb": """
        def charges = @charges ||= 0
        def charge(id) = (@charges = charges + 1) && raise(NameError, "customer not found")
        def inner
          1
        end
        def outer(id) = inner + id
        outer(7)
    """,
}


@pytest.mark.parametrize("file", CHARGES)
def test_an_evaluation_that_fails_is_not_tried_again(sandbox, agent, file):
    sandbox.write(file, CHARGES[file])
    agent.call("start_debugging", program=file, breakpoints=[f"{file}:4"])
    assert "customer not found" in agent.fails("evaluate", expression="charge(7)")
    assert agent.call("evaluate", expression="charges")["result"]["value"] == "1"
    assert agent.call("evaluate", expression="id + 1")["result"]["value"] == "8"


def test_an_evaluation_that_cannot_be_interrupted_makes_later_calls_say_so(sandbox, agent):
    sandbox.write("a.js", CHARGES["a.js"])
    agent.call("start_debugging", program="a.js", breakpoints=["a.js:4"])
    assert "still" in agent.fails("evaluate", expression="for (;;);", timeout=1)
    assert "still" in agent.fails("evaluate", expression="charges")
    assert agent.call("stop_debugging")["state"] == "exited"


def test_harmless_ruby_values_show_as_the_program_prints_them(sandbox, agent):
    source = """
        Point = Struct.new(:x, :y)
        class Money
          attr_reader :cents
          def initialize = @cents = 1250
          def amount = cents / 100.0
          def inspect = "#<#{self.class.name} #{format('%.2f', amount)}>"
        end
        def main(a, b, c, d, e)
          p a, b, c, d, e
        end
        main(Money.new, [Money.new], Point.new(1, 2), Time.utc(2020), 1..2)
    """
    sandbox.write("a.rb", source)
    reply = agent.call("start_debugging", program="a.rb", breakpoints=["a.rb:9"])
    assert list(values(reply["locals"]).values()) == agent.call("continue_execution")["output"]
