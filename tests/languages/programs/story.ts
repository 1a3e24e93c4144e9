declare const process: { exitCode: number };

interface Item {
  name: string;
  price: number;
}

function add(total: number, price: number): number {
  const result = total + price; // ADD
  return result;
}

function main(): void {
  const prices: number[] = [3, 5, 7];
  const kettle: Item = { name: "kettle", price: 39 };
  let total = 0;
  for (const price of prices) {
    total = add(total, price); // LOOP
  }
  console.log("total", total); // PRINT
  process.exitCode = 3;
}

main();
