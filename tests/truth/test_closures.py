"""A closure's parameter is not the traced function's variable of the same name."""

import re

import pytest

RUBY = """\
def f
  n = 100
  t = 0
  [1, 2].each do |n|
    t += n
  end
  n + t
end
f
"""
GO = """\
package main; func each(g func(int)) { g(1); g(2) }
func f() int {
	n := 100
	t := 0
	each(func(n int) {
		t += n
	})
	return n + t
}
func main() { println(f()) }
"""


@pytest.mark.parametrize(("file", "text"), [("a.rb", RUBY), ("a.go", GO)], ids=["ruby", "go"])
def test_each_call_of_a_closure_has_its_own_variables(sandbox, agent, file, text):
    sandbox.write(file, text)
    trace = agent.call("trace", program=file, function="f", timeout=50)
    rows = [row["text"] for row in trace["rows"]]
    effects = re.findall(r"\(n=\d\)|(?<==> ).*", "\n".join(rows))
    assert effects == ["n = 100", "t = 0", "(n=1)", "t = 1", "(n=2)", "t = 3"], rows
