"""A library's value is shown as it is, or the reply says that we cannot tell."""

import ast
import json
import re

import pytest

from languages.samples import run, where
from support.replies import values

# The program prints the items of what each marked line has changed.
PYTHON = """
    import array, multidict, pydantic, rich.text, sortedcontainers as sc
    class Model(pydantic.BaseModel, extra="allow"):
        a: int
    class Newest(dict):
        def __iter__(self): return reversed(list(dict.keys(self)))
    def f():
        md, sl = multidict.MultiDict(a=1), sc.SortedList([3, 1])
        sd, ss = sc.SortedDict(b=1, a=2), sc.SortedSet([2, 1])
        text, numbers, model = rich.text.Text("a"), array.array("i"), Model(a=1, more=2)
        newest = Newest(a=1, b=2)
        md.add("a", 2)
        sl.add(2)
        ss.add(0)
        sd["A"] = 0
        sl.discard(9)
        text.append("b")
        numbers.append(1)
        print([repr(each) for each in (sl, ss, sd)])
        print([list(each) for each in (sd, newest, dict(model))])
        return 0
    f()
"""


def test_a_recorded_trace_has_what_a_librarys_methods_change(sandbox, agent):
    sandbox.write("a.py", PYTHON)
    trace = agent.call("trace", function="f", program="a.py", timeout=50)
    rows = (re.match(r" (\d+) \|.*?(?:  => (.*))?$", row["text"]) for row in trace["rows"])
    changed = {int(row[1]): row[2] for row in rows if row}
    sl, ss, sd = ast.literal_eval(agent.call("read_output", since=0)["lines"][0]["text"])
    assert [changed[line] for line in range(11, 16)] == [
        "md = MultiDict(a=1, a=2)",
        f"sl = {sl}",
        f"ss = {ss}",
        f"sd['A'] = 0, sd = {sd}",
        None,
    ]
    assert "order is not known" in changed[10] and "_text=['a', 'b']" in changed[16]
    assert changed[17] == "numbers = <array> [cannot tell if it changed]"


def test_a_stop_lists_what_the_program_would(sandbox, agent):
    sandbox.write("a.py", PYTHON)
    stop = agent.call("start_debugging", program="a.py", breakpoints=["a.py:20"], timeout=50)
    reprs, keys = map(ast.literal_eval, stop["output"])
    assert [values(stop["locals"])[name] for name in ("sl", "ss", "sd")] == reprs
    for name, expected in zip(("sd", "newest", "model"), keys, strict=True):
        children = agent.call("get_variables", path=name)["variable"]["children"]
        assert [child["name"].strip("[']") for child in children] == expected


SECRET = "9c1f04be77a2d3586e0b41fa2c9d7e35"
# In the shapes of serde_json, IndexMap, SmallVec and Bytes.
RUST = f"""
    #![allow(unused)]
    use std::collections::BTreeMap;
    enum Json {{ Text(String), List(Vec<i32>), Object(Map) }}
    struct Map {{ map: BTreeMap<&'static str, Json> }}
    struct Ordered {{ entries: Vec<(&'static str, i32)>, seed: u8 }}
    union Room {{ inline: [i32; 2], heap: usize }}
    struct Bytes {{ ptr: *const u8, len: usize }}
    struct Config {{ api_key: Option<String>, port: u16 }}
    fn last() {{
        println!("done");
    }}
    fn main() {{
        let map = BTreeMap::from([("password", Json::Text("{SECRET}".into()))]);
        let (json, list) = (Json::Object(Map {{ map }}), Json::List(vec![7, 8]));
        let (im, room) = (Ordered {{ entries: vec![("z", 1)], seed: 0 }}, Room {{ heap: 1 }});
        let bytes = Bytes {{ ptr: b"hi".as_ptr(), len: 2 }};
        let cfg = Config {{ api_key: Some("{SECRET}".into()), port: 80 }};
        last();
    }}
"""
CPP = r"""
    #include <iostream>
    #include <nlohmann/json.hpp>
    int main() {
        auto doc = nlohmann::json::parse(R"({"a": [1, -2.5, true, null], "b": "x"})");
        std::string body = nlohmann::json{{"password", std::string("hunter") + "22"}}.dump();
        union { int whole; float real; } either = {1};
        std::cout << doc << std::endl;
        return 0;
    }
"""


def test_rust_from_a_prebuilt_binary(sandbox, agent):
    sandbox.write("a.rs", RUST)
    run(sandbox, "rustc", "-g", "a.rs", "-o", "app")
    for adapter in ("lldb", "gdb"):
        start = {"program": "app", "adapter": adapter, "timeout": 50}
        stop = agent.call("start_debugging", **start, breakpoints=["a.rs:18", "last"])
        shown = values(stop["locals"])
        assert shown["room"].startswith("one of {") and shown["bytes"] == "{ptr=-> 104, len=2}"
        for asked in ('im["z"]', 'im["seed"]', "im[0]", "list[0]", "room[0]"):
            assert "cannot tell whether" in agent.fails("evaluate", expression=asked)
        assert "Cannot tell whether get" in agent.fails("evaluate", expression="im.get(0)")
        replies = [
            stop["locals"],
            agent.call("get_variables", depth=5),
            agent.call("get_variables", path="cfg.api_key[0]"),
            agent.call("evaluate", expression="cfg.api_key.unwrap()"),
            agent.call("evaluate", expression='json["password"]'),
        ]
        for reply in map(str, replies):
            assert "[redacted]" in reply and SECRET[:8] not in reply
        assert where(agent.call("continue_execution")) == "a.rs:10"
        agent.call("stop_debugging")


def test_cpp_shows_the_valid_member_of_a_union_or_says_that_there_is_only_one(sandbox, agent):
    sandbox.write("a.cpp", CPP)
    run(sandbox, "g++", "-g", "a.cpp", "-o", "app")
    for adapter in ("lldb", "gdb"):
        start = {"program": "app", "adapter": adapter, "timeout": 50}
        stop = agent.call("start_debugging", **start, breakpoints=["a.cpp:8"])
        shown = values(stop["locals"])
        assert [re.sub(r'\[(".")\]=', r"\1:", shown["doc"]).replace(" ", "")] == stop["output"]
        assert shown["either"].startswith("one of {whole=1, real=")
        assert shown["body"] == r'"{\"password\":\"[redacted]\"}"'
        assert agent.call("evaluate", expression='doc["a"][1]')["result"]["value"] == "-2.5"
        assert len(agent.fails("evaluate", expression="doc.value(1, 2, 3) + (body + doc)")) < 500
        agent.call("stop_debugging")


def test_go_does_not_deny_a_method_that_the_linker_dropped(sandbox, agent):
    source = """
        package main
        import "strings"
        func main() {
            var b strings.Builder
            b.WriteString("a")
            println(b.Len())
        }
    """
    sandbox.write("a.go", source)
    agent.call("start_debugging", program="a.go", breakpoints=["a.go:6"], timeout=50)
    for dropped in ("b.Reset()", 'strings.Title("a")'):
        assert "linker" in agent.fails("evaluate", expression=dropped)
    assert "has no member size" in agent.fails("evaluate", expression="b.size")


@pytest.mark.parametrize("message", ['no "key" in C:\\new #{x} é"', 'two\n"lines"'])
def test_a_ruby_exception_has_its_own_text(sandbox, agent, message):
    source = f"""
        #!/usr/bin/env ruby
        TEXT = [{message.encode().hex()!r}].pack("H*").force_encoding("UTF-8")
        def check
          raise KeyError, TEXT
        end
        (check rescue nil)
        check
    """
    sandbox.write("tool", source)
    agent.call("start_debugging", program="tool", adapter="rdbg", stop_on_entry=True, timeout=50)
    rows = agent.call("trace", function="check", timeout=50)["rows"]
    assert rows[-1]["text"].split() == f"raised KeyError: {message}".split()
    assert json.loads(agent.fails("evaluate", expression="check"))["error"].endswith(message)
    assert agent.call("continue_execution")["exception"]["message"] == message


def test_a_proxy_is_not_taken_for_its_target(sandbox, agent):
    source = f"""
        const list = new Proxy([{{ state: [1, 2, 3] }}], {{ get: ([it], key) => it.state[key] }});
        const cfg = {{ password: 4821, api_key: ["{SECRET}"] }};
        const {{ proxy, revoke }} = Proxy.revocable([1], {{}});
        revoke();
        debugger;
    """
    sandbox.write("a.js", source)
    stop = agent.call("start_debugging", program="a.js", timeout=50)
    assert values(stop["locals"])["list"].startswith("Proxy(Array) [to read it, evaluate")
    assert values(stop["locals"])["proxy"] == "<revoked Proxy>"
    assert "Use evaluate" in agent.fails("get_variables", path="list[2]")
    assert (
        agent.call("evaluate", expression="JSON.stringify(list)")["result"]["value"] == "'[1,2,3]'"
    )
    for reply in (stop["locals"], agent.call("get_variables", path="cfg", depth=2)):
        assert "4821" not in str(reply) and SECRET[:8] not in str(reply)
