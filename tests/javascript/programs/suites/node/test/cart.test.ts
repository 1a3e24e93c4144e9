import assert from "node:assert";
import { afterEach, beforeEach, describe, it, test } from "node:test";
import currency, { load, total } from "../src/cart.ts";

describe("passes", () => {
  it("when it throws", () => assert.throws(() => total([])));
  it("when it rejects at once", () => assert.rejects((async () => total([]))()));
  it.skip("when it is skipped", () => total([]));
});

describe("fails", () => {
  let open = false;
  beforeEach(() => (open = true));
  afterEach(() => (open = false));
  it("an assertion", () => {
    const prices = [3, 5];
    const got = total(prices);
    assert.deepEqual([got, currency(), open], [8, "EUR", true]); // ASSERTION
  });
  it("after an await", async () => {
    const id = 7;
    await load(id);
  });
  it("a promise", async () => {
    const wanted = /two/;
    await assert.rejects(Promise.resolve(1), wanted); // PROMISE
  });
  it("in a library", () => {
    const text = "{";
    JSON.parse(text); // LIBRARY
  });
  it("in a callback", (_, done) => {
    setTimeout(() => done(total([])));
  });
  it("by its time limit", { timeout: 1000 }, async (t) => {
    const timer = setInterval(() => {}, 100);
    t.signal.addEventListener("abort", () => clearInterval(timer));
    await new Promise(() => {}); // LIMIT
  });
});

it("passes as it is to do", { todo: true }, () => total([]));
test("a parent", async (t) => {
  await t.test("passes", () => {});
  await t.test("fails", () => total([]));
});
