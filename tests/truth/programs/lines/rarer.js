// As lines.js, with shapes that are less common.
let log = "";
function t(value) {
  log += " " + /:(\d+):\d+\)?$/.exec(new Error().stack.split("\n")[2])[1];
  return value;
}
function fail(n) { throw new Error("no"); }
function* pair() { yield 1; yield 2; }

function labelled(n) {
  outer: for (let i = 0; t(i < 3); i++) {
    for (let j = 0; t(j < 3); j++) {
      if (t(j === 1)) continue outer;
      if (t(i === n)) break outer;
    }
  }
  return t(n);
}
function overridden(n) {
  try {
    return t(n);
  } finally {
    if (t(n > 0)) return 9;
    t(0);
  }
}
function cleanedEachRound(n) {
  for (let i = 0; t(i < n); i++) {
    try {
      if (t(i === 0)) continue;
      t(1);
    } finally {
      t(2);
    }
  }
  return t(n);
}
function rethrown(n) {
  try {
    fail(t(n));
  } catch (error) {
    throw t(error);
  }
}
function caughtTwice(n) {
  try {
    try {
      throw t(new Error("a"));
    } catch (error) {
      fail(t(n));
    } finally {
      n += t(1);
    }
  } catch {
    n += t(1);
  }
  return t(n);
}
function bare(n) {
  if (t(n < 0))
    return t(0);
  else
    n += t(1);
  while (t(n < 5))
    n += t(1);
  return t(n);
}
function longReturn(n) {
  return t(n > 0)
    ? n + 1
    : t(n - 1);
}
function worded(n) {
  const returned = t("return 1; }");
  /* return
  } */
  const text = t(`
return 5
`);
  return t(returned.length + text.length);
}
function hoisted(n) {
  function inner(m) {
    return t(m + 1);
  }
  n = inner(t(n));
  return t(n);
}
function defaults(
  n,
  { step = 1 } = {},
) {
  n += t(step);
  return t(n);
}
function drawn(n) {
  for (const item of pair()) { // ?
    n += t(item);
  }
  return t(n);
}
function fromASwitch(n) {
  for (;;) { // ?
    switch (t(n++)) {
      case 2: // ?
        continue; // ?
      default:
        return t(n);
    }
  }
}
function nothing(n) {
  if (t(n < 0)) {
    t(0);
  }
}
function thrownThroughACallback(n) {
  try {
    t([1, 2]).forEach((item) => {
      fail(t(item));
    });
  } catch {
    n += t(1);
  }
  return t(n);
}
function tight(n) { n += 1; return t(n); }
const shapes = {
  method(n) {
    n += t(1);
    return t(n);
  },
};
class Holder {
  static fixed(n) {
    n += t(1);
    return t(n);
  }
}

for (const shape of [
  labelled, overridden, cleanedEachRound, rethrown, caughtTwice, bare, longReturn, worded, hoisted,
  defaults, drawn, fromASwitch, nothing, thrownThroughACallback, tight, shapes.method, Holder.fixed,
]) {
  let end = " raised";
  log = "";
  try {
    end = ` = ${shape(2)}`;
  } catch {}
  console.log(`${shape.name}:${log}${end}`);
}
