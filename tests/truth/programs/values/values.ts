const { inspect } = require("node:util");

class Point {
  constructor(readonly x: number, private y: number) {}
}
enum Colour { Red, Green }
enum Size { Small = "s" }
namespace Limits {
  export const most = 3;
}

function main() {
  const negative = -7;
  const real = 0.1 + 0.2;
  const minusZero = -0;
  const notANumber = NaN;
  const infinite = -Infinity;
  const big = 2n ** 70n;
  const yes = true;
  const nothing = null;
  const missing = undefined;
  const symbol = Symbol("tag");
  const text = "plain é";
  const lines = "two\nlines\tand a tab";
  const slash = "a\\nb";
  const quoted = `it's "so"`;
  const digits = "42";
  const empty = "";
  const array = [3, 5, 7];
  const noItems = [];
  const mixed = [1, "a", null, undefined];
  const nested = [[1], [2, 3]];
  const sparse = [1, , 3];
  const labelled = Object.assign([1, 2], { total: 99 });
  const object = { a: 1, b: "two" };
  const noKeys = {};
  const wide = { a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7 };
  const deep = { user: { name: "ada", tags: ["x"] } };
  const numbered = { 1: "one", 40: "forty" };
  const bare = Object.assign(Object.create(null), { k: 1 });
  const point = new Point(1, -2);
  const points = [new Point(1, 2), new Point(3, 4)];
  const map = new Map([["cup", 2], ["pot", 1]]);
  const ofLists = new Map([[1, [2, 3]]]);
  const set = new Set([4, 9]);
  const bytes = new Uint8Array([1, 0, 255]);
  const date = new Date(0);
  const pattern = /a+\/b/gi;
  const promise = Promise.resolve(4);
  const colour: Colour = Colour.Green;
  const size = Size.Small;
  const tuple: [number, string] = [1, "a"];
  const limits = Limits;
  const frozen = { kind: "cup" } as const;
  const long = "0123456789".repeat(1200) + "end";
  for (const [name, value] of Object.entries({
    negative, real, minusZero, notANumber, infinite, big, yes, nothing, missing, symbol, text, lines,
    slash, quoted, digits, empty, array, noItems, mixed, nested, sparse, labelled, object, noKeys, wide,
    deep, numbered, bare, point, points, map, ofLists, set, bytes, date, pattern, promise, long,
    colour, size, tuple, limits, frozen,
  })) {
    const options = { breakLength: Infinity, compact: true, maxStringLength: null };
    console.log(name, "=", value instanceof Date ? String(value) : inspect(value, options));
  }
  console.log("stop"); // STOP
}

main();
