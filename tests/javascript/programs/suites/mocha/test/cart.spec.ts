import assert from "node:assert";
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
  it("in a callback", (done) => {
    setTimeout(() => done(total([])));
  });
  it("by its time limit", async () => {
    await new Promise(() => {}); // LIMIT
  }).timeout(100);
});

let tries = 0;
it("passes when it is tried again", () => assert.equal(++tries, 2)).retries(1);
