function add(total, price) {
  const result = total + price; // ADD
  return result;
}

function main() {
  const prices = [3, 5, 7];
  const kettle = { name: "kettle", price: 39 };
  let total = 0;
  for (const price of prices) {
    total = add(total, price); // LOOP
  }
  console.log("total", total); // PRINT
  process.exitCode = 3;
}

main();
