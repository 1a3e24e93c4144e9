"""JavaScript's values, where js-debug's previews leave something out or blur it."""

import json
import re
from dataclasses import replace

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript import bindings, expressions, outline
from debug_mcp_daemon.adapters.javascript.probing import FIRST_KEPT_FRAME, PROBE, Probe, Probed
from debug_mcp_daemon.adapters.support.stepping import CarriedValues
from debug_mcp_daemon.dap.client import Client
from debug_mcp_daemon.dap.values import RETURNED, quote
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame, Locals, Query, Value

UNSET = "<not initialized>"
# js-debug may leave out the middle of a string that is shown in more characters than this.
_WHOLE_CHARS = 990
_CHUNK_CHARS = 20_000
_PATH = re.compile(r"[\w$]+(\.[\w$#]+|\[(\d+|'[^']*'|\"[^\"]*\")\])*")
_MAX_REWRITTEN = 1000
_COMPILERS_OWN = re.compile(r"_.*|import_.+|.+_\d+|.+_exports|exports|module|require|cov_\w+")
_JESTS_WRAPPER = " (Object.<anonymous>)"
_FOLDED = r"\{…\}|\b(Array|Map|Set)\([1-9]\d*\)|: Promise\b"
_COLLECTION = re.compile(r"(Map|Set)\((\d+)\)")
_BUILT_IN = re.compile(r"length|size|buffer|byteLength|byteOffset|Symbol\(|\[\[")
_NODES_OWN = re.compile(r"Symbol\((trigger_)?async_id_symbol\)")


class JsValues(CarriedValues):
    # A closure without a name is the module's, which is mostly imports.
    local_scopes = re.compile(r"local|block|catch|closure \(", re.IGNORECASE)
    # js-debug previews one level, and nothing of a returned value but its class.
    opaque = re.compile(
        rf"(Map|Set)\([1-9]\d*\)|\{{…\}}||[A-Z][\w$]*|Array\([1-9]\d*\)"
        rf"|([\[{{].*|[\w$]+ \{{(?!.*, …\}}$).*)({_FOLDED}).*"
    )
    # A watch's result is cut much sooner.
    default_context = "variables"
    name_test = "void {}"
    error_noise = re.compile(r"^Uncaught |\n\s+at .*")

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        # The texts that V8 could not have evaluated as they were.
        self.rewritten: set[str] = set()

    @property
    def _probe(self) -> Probe | None:
        return self.client.probe if isinstance(self.client, Probed) else None

    async def locals(self, frame: Frame) -> Locals:
        # Where a pause finds an idle program: Node's own, which say nothing about it.
        found = await super().locals(frame) if frame.path else Locals([])
        return replace(found, variables=_as_written(frame, found.variables))

    async def read(self, frame: Frame, query: Query) -> Value:
        value = await super().read(frame, query)
        if query.scope or query.path:
            return value if query.scope else _marked(bindings.at(frame), value)
        return replace(value, children=_as_written(frame, value.children or []))

    async def evaluate(self, frame: Frame | None, text: str, context: str | None = None) -> Value:
        runnable = await self._compiled(frame, text)
        if runnable != text and len(self.rewritten) < _MAX_REWRITTEN:
            self.rewritten.add(text)
        value = replace(await super().evaluate(frame, runnable, context), name=text)
        assigned = re.fullmatch(r"\s*([\w$]+)\s*=[^=>][^;,]*", text)
        if assigned and (await super().evaluate(frame, assigned[1], context)).value != value.value:
            raise Refused(f"{assigned[1]} was not changed: V8 has optimized this function.")
        if value.length is None:  # what is left is only what js-debug gave
            value.more = value.next = None
        return _marked(bindings.at(frame), value) if frame else value

    async def lacks(self, frame: Frame, text: str) -> set[str]:
        missing = await super().lacks(frame, expressions.compiled(text, {})) - {"await"}
        return missing - (await self._compilers_names(frame, missing)).keys()

    async def _scopes(self, frame: Frame) -> list[Json]:
        """Compilers wrap a module in a function or a block. Its scope is named `Closure`."""
        scopes = await super()._scopes(frame)
        for scope in scopes:
            scope["name"] = scope["name"].replace(_JESTS_WRAPPER, "")
        own = next((at for at, it in enumerate(scopes) if it["name"].startswith("Local")), None)
        outer = [] if own is None else scopes[own + 1 :]
        is_inner = any(scope["name"] == "Module" for scope in outer)
        for scope in reversed([it for it in outer if it["name"] in ("Closure", "Block")]):
            is_inner = is_inner or not await self._is_the_modules(frame, scope)
            if not is_inner:
                scope["name"] = "Closure"
            elif scope["name"] == "Closure":
                scope["name"] = "Closure (anonymous)"
        return scopes

    async def _is_the_modules(self, frame: Frame, scope: Json) -> bool:
        if frame.library:
            return True
        declared = outline.top_level_words(frame.path)
        names = {raw["name"] for raw in await self.children(scope)} - declared
        return not names & outline.words(frame.path) - {"exports", "module", "require", "jest"}

    async def _compiled(self, frame: Frame | None, text: str) -> str:
        names = await self._compilers_names(frame, expressions.free_names(text)) if frame else {}
        awaiting = f"{PROBE}.settled" if self._probe else None
        # A kept frame's code runs outside its class.
        opening = f"{PROBE}.privates" if frame and frame.id >= FIRST_KEPT_FRAME else None
        return expressions.compiled(text, names, awaiting, opening)

    async def _compilers_names(self, frame: Frame, names: set[str]) -> dict[str, str]:
        """For those of the source's names that the compiled code knows by another."""
        imports, words = outline.imports(frame.path), outline.words(frame.path)
        found = {}
        # V8's own frames have them renamed back by js-debug.
        if self._probe and self._probe.failure:
            known = await self._probe.ask(f"names({frame.id - FIRST_KEPT_FRAME})")
            found = {
                it: own for own in reversed(known["names"]) if (it := _renamed(own, words)) in names
            }
        missing = [
            it for it in names & imports.keys() - found.keys() if not await self._knows(frame, it)
        ]
        if missing and self._probe and frame.path:
            told = await self._probe.ask(f"imports({json.dumps(frame.path.as_posix())})")
            for name in missing:
                if reference := expressions.reference(imports[name], told["aliases"]):
                    found[name] = reference
        if missing := [it for it in missing if it not in found]:
            aliases = await self._webpacks_aliases(frame)
            for name in missing:
                if reference := expressions.webpacks_reference(imports[name], aliases):
                    found[name] = reference
        return found

    async def _webpacks_aliases(self, frame: Frame) -> set[str]:
        """A bundle's outer scopes may have other modules', so only the nearest with any counts."""
        for scope in await super()._scopes(frame):
            if not scope.get("expensive"):
                # Not through `children`, which may leave them out as clutter.
                asked = {"variablesReference": scope["variablesReference"]}
                body = await self.client.request("variables", asked)
                names = [raw["name"] for raw in body.get("variables") or []]
                if aliases := set(filter(expressions.WEBPACKS_ALIAS.fullmatch, names)):
                    return aliases
        return set()

    def tidy(self, raw: Json) -> Json | None:
        name, text, kind = raw["name"], raw.get("value") or "", raw.get("type")
        if name in ("[[Prototype]]", "__proto__", "__dirname", "__filename"):
            return None
        if name == "this" and re.fullmatch(r"(global|Module)( \{.*)?|undefined|Object|\{\}", text):
            return None
        if (name, kind) in (("module", "Module"), ("require", "Function")) or (name, text) == (
            "exports",
            "{}",
        ):
            return None
        if _NODES_OWN.fullmatch(name):
            return None
        tidied = raw | {"name": RETURNED if name == "Return value" else name}
        if (raw.get("presentationHint") or {}).get("lazy"):
            return tidied | {
                "value": "<getter: evaluate it>",
                "type": None,
                "variablesReference": 0,
            }
        if kind == "string":
            return tidied | {"value": self.quote(_unquote(text)), "literal": text}
        if text == "<value unavailable>":
            return tidied | {"type": None, "absent": True}
        if proxy := re.match(r"(Proxy\(\w+\)) (.*)", text, re.DOTALL):
            # What js-debug previews is the target, in which immer keeps only its own state.
            text = f"{proxy[1]} [to read it, evaluate JSON.stringify(...)] over {proxy[2]}"
            return tidied | {"value": text.replace("\n", "\\n"), "type": None, "isComputed": True}
        if sized := _COLLECTION.match(text):
            # Its preview leaves the quotes off strings, and counts `size` among the entries.
            return tidied | {"value": sized[0], "indexedVariables": int(sized[2]), "kind": sized[1]}
        if kind == "Promise":
            text = re.sub(rf", {_NODES_OWN.pattern}: \d+", "", text)
        elif kind and kind.endswith("Error"):
            text = re.split(r"\n +at ", text)[0]
        if kind and kind.endswith("Function"):
            return tidied | {"value": _first_line(text), "variablesReference": 0}
        if counted := re.match(r"(?:\w+Array|Buffer)?\((\d+)\) (?=\[)", text):
            if text[0] != "(":
                text = re.sub(r"(, |(?<=\[))buffer: ArrayBuffer.*", "]", text)
            text = text[counted.end() :].replace("…]", "...]")
            tidied["indexedVariables"] = int(counted[1])
        return tidied | {"value": text.replace("\n", "\\n"), "type": None if kind == text else kind}

    def is_keyed(self, raw: Json) -> bool:
        return raw.get("kind") == "Map"

    def is_listed(self, named: Json) -> bool:
        return not _BUILT_IN.fullmatch(re.sub(r"(?<=\().*|(?<=\[\[).*", "", named["name"]))

    def quote(self, text: str) -> str:
        return quote(text, next((mark for mark in "'\"`" if mark not in text), "'"))

    def length_of(self, text: str) -> int:
        return len(_units(text)) // 2

    async def named(self, parent: Json) -> list[Json]:
        if "kind" in parent:
            return [raw for raw in await super().children(parent) if not raw["name"].isdecimal()]
        return await super().named(parent | {"namedVariables": 1})

    async def children(self, parent: Json, start: int = 0, count: int | None = None) -> list[Json]:
        total = parent.get("indexedVariables") or 0
        if "kind" in parent:
            entries = [raw for raw in await super().children(parent) if raw["name"].isdecimal()]
            page = entries[start : start + (count or total)]
            return [await self._entry(parent, raw) for raw in page]
        children = await super().children(parent, start, count)
        if parent.get("value") == "[]":
            return [raw for raw in children if self.is_listed(raw)]
        if not (count and total):
            return children
        items = {raw["name"]: raw for raw in children}
        positions = map(str, range(start, min(start + count, total)))
        return [items.get(name) or {"name": name, "value": "<empty>"} for name in positions]

    async def _entry(self, parent: Json, entry: Json) -> Json:
        parts = {raw["name"]: raw for raw in await super().children(entry)}
        name = f"[{parts['key']['value']}]" if "key" in parts else entry["name"]
        owner = parent.get("evaluateName")
        path = owner and f"[...{parent['kind']}.prototype.values.call({owner})][{entry['name']}]"
        return parts.get("value", entry) | {"name": name, "evaluateName": path}

    def preview(self, opened: Value, width: int) -> str:
        children = opened.children or []
        if opened.type not in ("Map", "Set") and not opened.length:
            return _written_as_javascript(opened, width)
        if opened.type == "Map" and children and children[0].name == "[0]":  # it is no list
            named = [replace(child, name=child.name.strip("[]")) for child in children]
            opened = replace(opened, children=named)
        return super().preview(opened, width)

    async def text(self, frame: Frame, raw: Json, start: int, end: int) -> tuple[str, int] | None:
        if (literal := raw.get("literal")) is None:
            return None
        name = raw.get("evaluateName") or (_PATH.fullmatch(raw["name"]) and raw["name"])
        if len(_units(literal)) // 2 < _WHOLE_CHARS or "…" not in literal:
            data = _units(_unquote(literal))
            length, data = len(data) // 2, data[2 * start : 2 * end + 2]
        elif name and (length := await self._length(frame, name)):
            data = b""
            for first in range(start, last := min(end + 1, length), _CHUNK_CHARS):
                part = f"{name}.slice({first}, {min(first + _CHUNK_CHARS, last)})"
                data += _units(_unquote(await self._result_of(frame, part)))
        elif start:
            raise Refused(f"js-debug gives only the two ends of {raw['name']}. Evaluate a slice.")
        else:
            return None
        # A page ends between characters.
        size = 2 * (end - start)
        size += 2 * (size < len(data) and 0xDC <= data[size + 1] <= 0xDF)
        return data[:size].decode("utf-16-le", "surrogatepass"), length

    async def _length(self, frame: Frame, name: str) -> int:
        """0 for what no expression reaches."""
        with tolerated():
            said = await self._result_of(frame, f"{name}.length")
            return int(said) if said.isdecimal() else 0
        return 0

    async def _result_of(self, frame: Frame, expression: str) -> str:
        asked = {"expression": expression, "frameId": frame.id, "context": "variables"}
        return str((await self.client.request("evaluate", asked))["result"])


def _first_line(function: str) -> str:
    first, *rest = re.split(r"\n|\\n", function)
    is_signature = first.endswith(" {") and "=>" not in first
    return first.removesuffix(" {") + " …" * bool(rest and not is_signature)


def _written_as_javascript(opened: Value, width: int) -> str:
    parts = {child.name: child.value for child in opened.children or []}
    kind = opened.type or opened.value
    if state := parts.get("[[PromiseState]]", "").strip("'"):
        result = "" if state == "pending" else f": {parts.get('[[PromiseResult]]')}"
        return f"Promise {{<{state}>{result}}}"
    if parts.get("[[IsRevoked]]") == "true":
        return "<revoked Proxy>"
    if is_list := kind.startswith("Array"):
        shown = [text for name, text in parts.items() if name.strip("[]").isdecimal()]
    else:
        shown = [f"{it.strip('[]')}: {text}" for it, text in parts.items() if it[:2] != "[["]
    kept = [
        part for at, part in enumerate(shown) if not at or len(", ".join(shown[: at + 1])) <= width
    ]
    text = ", ".join([*kept, *["…"] * bool(len(kept) < len(shown) or opened.more)])
    text = text if len(text) <= width + 20 else f"{text[:width]}..."
    if is_list:
        return f"[{text}]"
    return f"{{{text}}}" if kind in ("Object", "{…}") else f"{kind} {{{text}}}"


def _as_written(frame: Frame, variables: list[Value]) -> list[Value]:
    """Under the source's names, and without those that only a compiler has made."""
    words, written = outline.words(frame.path), dict[str, Value]()
    bound = bindings.at(frame)
    for value in variables:
        name = _renamed(value.name, words) or value.name
        if not words or name in words or not _COMPILERS_OWN.fullmatch(name):
            written.setdefault(name, _marked(bound, replace(value, name=name)))
    return list(written.values())


def _renamed(name: str, words: frozenset[str]) -> str | None:
    """esbuild numbers a variable that hides another. Gives the name that it had."""
    stems = (name[:-digits] for digits in (1, 2) if name[-digits:].isdecimal())
    return None if name in words else next((stem for stem in stems if stem in words), None)


def _marked(bound: dict[str, bindings.Binding], value: Value) -> Value:
    """Until its declaration has run, V8 shows a `let` or a `const` as undefined, or as it was."""
    if not (binding := bound.get(value.name)):
        return value
    if binding.is_pending and (value.value == "undefined" or binding.is_in_a_loop):
        value = Value(value.name, UNSET, absent=True)
    return replace(value, declared=binding.offset, argument=binding.is_parameter or None)


def _unquote(literal: str) -> str:
    named = {"n": "\n", "r": "\r", "t": "\t", "x1b": "\x1b"}
    return re.sub(r"\\(x1b|.)", lambda found: named.get(found[1], found[1]), literal[1:-1])


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
