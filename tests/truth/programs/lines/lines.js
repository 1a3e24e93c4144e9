// Each function logs the lines that it runs, with t. A line marked `?` has no place for that.
let log = "";
function t(value) {
  log += " " + /:(\d+):\d+\)?$/.exec(new Error().stack.split("\n")[2])[1];
  return value;
}
function fail(n) { throw new Error("no"); }
function recover(n) { try { return fail(n); } catch { return n; } }

function straight(n) {
  const a = t(n + 1);
  const b = t(a * 2);
  return t(b);
}
function guardPassed(n) {
  if (t(n < 0)) return 0;
  n += t(1);
  return t(n);
}
function guardTaken(n) {
  if (t(n > 0)) return 0;
  return t(n);
}
function branches(n) {
  if (t(n === 0)) {
    n = t(5);
  } else if (t(n === 2)) {
    n = t(6);
  } else {
    n = t(7);
  }
  return t(n);
}
function counted(n) {
  let sum = t(0);
  for (let i = 0; t(i < n); i++) {
    sum += t(i);
  }
  return t(sum);
}
function ranged(n) {
  for (const item of [1, 2]) { // ?
    n += t(item);
  }
  return t(n);
}
function atLeastOnce(n) {
  do {
    n -= t(1);
  } while (t(n > 0));
  return t(n);
}
function falling(n) {
  switch (t(n)) {
    case 2:
      n = t(20);
    case 3:
      n = t(30);
      break; // ?
    default:
      n = t(40);
  }
  return t(n);
}
function catching(n) {
  try {
    return fail(t(n));
  } catch (error) {
    n += t(1);
  }
  return t(n);
}
function lastly(n) {
  try {
    return t(n);
  } finally {
    t(0);
    t(1);
  }
}
function caughtBelow(n) {
  n = recover(t(n));
  return t(n);
}
function escaping(n) {
  try {
    fail(t(n));
  } finally {
    t(0);
  }
}
function callback(n) {
  t([1, 2]).forEach((item) => {
    n += t(item);
  });
  return t(n);
}
function inline(n) {
  const doubled = t([1, n]).map((item) => item * 2);
  return t(doubled[1]);
}
function recursive(n) {
  if (t(n === 0)) return 1;
  const rest = recursive(t(n - 1));
  return t(n * rest);
}
const arrow = (n) => {
  n += t(1);
  return t(n);
};
async function awaiting(n) {
  n += t(1);
  await new Promise((resolve) => setImmediate(resolve), t(0));
  n += t(1);
  return t(n);
}

function main() {
  for (const shape of [
    straight, guardPassed, guardTaken, branches, counted, ranged, atLeastOnce, falling,
    catching, lastly, caughtBelow, escaping, callback, inline, recursive, arrow,
  ]) {
    let end = " raised";
    log = "";
    try {
      end = ` = ${shape(2)}`;
    } catch {}
    console.log(`${shape.name}:${log}${end}`);
  }
  log = "";
  awaiting(2).then((result) => console.log(`awaiting:${log} = ${result}`));
}
main();
