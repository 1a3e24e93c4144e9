"""`test=` for Go, Cargo and Node. Python's is in tests/python, and more in test_runners.py."""

import pytest

from languages.samples import where
from languages.story import LANGUAGES, having
from support.replies import values

# Each has a `total` that drops the first price, a test that passes, one that fails at FAILS, and
# one that crashes at CRASHES.
PROJECTS = {
    "Go": {
        "go.mod": "module example.com/shop\ngo 1.21\n",
        "cart_test.go": """
            package cart
            import "testing"
            func total(prices []int) (sum int) {
                for _, price := range prices[1:] { sum += price } // CRASHES
                return
            }
            func Test_zero(t *testing.T) { total([]int{0}) }
            func Test_two(t *testing.T) {
                got := total([]int{3, 5})
                if got != 8 { t.Errorf("got %d", got) } // FAILS
            }
            func Test_weird(t *testing.T) { total(nil) }
            """,
    },
    "Rust": {
        "Cargo.toml": '[package]\nname = "my-shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": """
            pub fn total(prices: &[i32]) -> i32 {
                prices[1..].iter().sum() // CRASHES
            }
            #[cfg(test)]
            mod tests {
                #[test] #[should_panic]
                fn refuses() { super::total(&[]); }
                #[test]
                fn two() {
                    let got = super::total(&[3, 5]);
                    assert_eq!(got, 8); // FAILS
                }
                #[test]
                fn weird() { super::total(&[]); }
            }
            """,
    },
    "JavaScript": {
        "cart.test.js": """
            const test = require("node:test"), assert = require("node:assert");
            function total(prices) {
              return prices.slice(1).reduce((a, b) => a + b, 0); // CRASHES
            }
            test("refuses", () => {
              assert.throws(() => total(null));
              try {
                total(null);
              } catch {}
            });
            test("two", () => {
              const got = total([3, 5]);
              assert.equal(got, 8); // FAILS
            });
            test("weird", () => total(null));
            """,
    },
}


@pytest.mark.parametrize(
    "name", [name for name in having("test") if LANGUAGES[name].title in PROJECTS]
)
def test_one_test_with_a_breakpoint_and_then_each_failure(sandbox, agent, name):
    language = LANGUAGES[name]
    for file, text in PROJECTS[language.title].items():
        lines = sandbox.write(file, text).read_text().splitlines()
    marked = {line.split()[-1]: f"{file}:{number}" for number, line in enumerate(lines, 1) if line}
    two = "Test_two" if name == "go" else "two"
    start = {"adapter": language.adapter, "timeout": 50}

    stop = agent.call("start_debugging", test=f"{file}::{two}", breakpoints=["total"], **start)
    assert values(stop["locals"])["prices"].replace(" ", "") == "[3,5]"
    assert where(agent.call("continue_execution")) == marked["FAILS"]
    assert agent.call("continue_execution")["exit_code"] > 0

    failure = agent.call("start_debugging", test=file, **start)
    assert (where(failure), values(failure["locals"])["got"]) == (marked["FAILS"], "5")
    assert "5" in failure["exception"]["message"]
    crash = agent.call("continue_execution")
    assert where(crash) == marked["CRASHES"] and crash["exception"]["message"]
    assert agent.call("continue_execution")["exit_code"] > 0

    assert f"Did you mean {two}" in agent.fails("start_debugging", test=f"{file}::{two}o", **start)
