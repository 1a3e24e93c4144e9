import currency, { load, total } from "./src/cart";

describe("passes", () => {
  it("when it throws", () => {
    expect(() => total([])).toThrow("empty");
  });
  it("when it rejects at once", async () => {
    await expect((async () => total([]))()).rejects.toThrow();
  });
  it.skip("when it is skipped", () => total([]) as never);
  it.todo("when it is to do");
});

describe("fails", () => {
  let open = false;
  beforeEach(() => {
    open = true;
  });
  afterEach(() => {
    open = false;
  });
  it("an assertion", () => {
    const prices = [3, 5];
    const got = total(prices);
    expect([got, currency(), open]).toEqual([8, "EUR", true]); // ASSERTION
  });
  it("after an await", async () => {
    const id = 7;
    await load(id);
  });
  it("a promise", async () => {
    const wanted = 2;
    await expect(Promise.resolve(1)).resolves.toBe(wanted); // PROMISE
  });
  it.each([[0], [4]])("row %i", (first) => {
    expect(total([first, 1])).toBe(first + 1);
  });
  it("in a library", () => {
    const text = "{";
    JSON.parse(text); // LIBRARY
  });
  it("with a string", () => {
    throw "plain";
  });
  it("by its time limit", async () => {
    await new Promise(() => {}); // LIMIT
  }, 100);
  it("as it asserts nothing", () => {
    expect.assertions(1);
  });
});

describe("a hook", () => {
  beforeEach(() => {
    total([]);
  });
  it("fails its test", () => {});
});

it.failing("passes by failing", () => total([]) as never);
it.failing("fails by passing", () => {});
it("fails softly", () => {
  const got = total([1]);
  expect(got).toMatchInlineSnapshot("1"); // SOFT
});
