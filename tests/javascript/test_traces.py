"""A trace tells apart the variables of one name: a round's, a block's and a callback's."""

import re

PROGRAM = """\
function scopes(xs) {
  const n = 100;
  let t = 0;
  for (const x of xs) {
    const n = x * 2;
    t += n;
  }
  const all =
    [].every((n) => n) &&
    xs.every((n, i) => {
      t += n;
      return scopes([]);
    });
  const f = (a) =>
    a + n;
  return t;
}
scopes([1, 1]);
"""
# Each row without its code.
EXPECTED = """\
scopes(xs=[1, 1])
 2 n = 100
 3 t = 0
 4 x = 1
 5 n = 2
 6 t = 2
 4 x = 1
 5 n = 2
 6 t = 4
 4
 9 all = false
 10
  <anonymous>(n=1, i=0)
   11 t = 5
   12
    scopes(xs=[])
     2 n = 100
     3 t = 0
     4
     9 all = true
     14 f = (a) => …
     16
    returned 0
 14 f = (a) => …
 16
returned 5
"""


def test_each_change_is_of_the_variable_and_the_line_that_made_it(sandbox, agent):
    sandbox.write("a.js", PROGRAM)
    trace = agent.call("trace", program="a.js", function="scopes", timeout=50)
    rows = [re.sub(r" \| .*?(  =>|$)", "", row["text"]) for row in trace["rows"]]
    assert rows == EXPECTED.splitlines()
