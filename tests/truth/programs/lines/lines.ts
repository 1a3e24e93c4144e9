// Each function logs the lines that it runs, with t. A line marked `?` has no place for that.
// Types take up lines that the compiled file lacks, and t is told its line by the source map.
interface Counted {
  count: number;
}
enum Step {
  None,
  One,
}
let log = "";
function t<T>(value: T): T {
  log += " " + /:(\d+):\d+\)?$/.exec(new Error().stack.split("\n")[2])[1];
  return value;
}
function fail(n: number) { throw new Error("no"); }

function straight(n: number) {
  const a = t(n + 1);
  const b = t(a * 2);
  return t(b);
}
function guardPassed(n: number) {
  if (t(n < 0)) return 0;
  n += t(1);
  return t(n);
}
function branches(n: number) {
  if (t(n === 0)) {
    n = t(5);
  } else if (t(n === 2)) {
    n = t(6);
  } else {
    n = t(7);
  }
  return t(n);
}
function counted(n: number) {
  let sum = t(0);
  for (let i = 0; t(i < n); i++) {
    sum += t(i);
  }
  return t(sum);
}
function ranged(n: number) {
  for (const item of [1, 2]) { // ?
    n += t(item);
  }
  return t(n);
}
function atLeastOnce(n: number) {
  do {
    n -= t(1);
  } while (t(n > 0));
  return t(n);
}
function falling(n: number) {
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
function catching(n: number) {
  try {
    return fail(t(n));
  } catch (error) {
    n += t(1);
  }
  return t(n);
}
function lastly(n: number) {
  try {
    return t(n);
  } finally {
    t(0);
    t(1);
  }
}
function escaping(n: number) {
  try {
    fail(t(n));
  } finally {
    t(0);
  }
}
function callback(n: number) {
  t([1, 2]).forEach((item) => {
    n += t(item);
  });
  return t(n);
}
function recursive(n: number) {
  if (t(n === 0)) return 1;
  const rest = recursive(t(n - 1));
  return t(n * rest);
}
function overloaded(n: string): string;
function overloaded(n: number): number;
function overloaded(n: any) {
  type Local = Counted & {
    more?: number;
  };
  const local = t({ count: n } as Local);
  return t(local.count! + Step.One);
}
const arrow = (n: number): number => {
  n += t(1);
  return t(n);
};
async function awaiting(n: number) {
  n += t(1);
  await new Promise((resolve) => setImmediate(resolve), t(0));
  n += t(1);
  return t(n);
}

function main() {
  for (const shape of [
    straight, guardPassed, branches, counted, ranged, atLeastOnce, falling,
    catching, lastly, escaping, callback, recursive, overloaded, arrow,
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
