jest.retryTimes(1);
let tries = 0;
it("passes when it is tried again", () => expect(++tries).toBe(2));
it("fails each time", () => expect(tries).toBe(0));
