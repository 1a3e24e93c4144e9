// Each `if` says in which rounds its condition holds.
function held(round) {
  console.log("held", /:(\d+):\d+\)?$/.exec(new Error().stack.split("\n")[2])[1], round);
}

function check(round, word, number, big, thing, order) {
  if (word) held(round);
  if (number) held(round);
  if (big) held(round);
  if (thing) held(round);
  if (thing?.length) held(round);
  if (word == 0) held(round);
  if (word === "false") held(round);
  if (/^\d/.test(word)) held(round);
  if (`${word}!` === "0!") held(round);
  if (order?.items.some((item) => item > 5)) held(round);
  if (order ?? number) held(round);
}

const orders = [null, { items: [5] }, { items: [5, 9] }];
for (let round = 0; round < 6; round++) {
  const n = round % 3;
  check(round, ["", "0", "false"][n], [-0, NaN, 0.1][n], BigInt(n), [[], undefined, [0]][n], orders[n]);
}
