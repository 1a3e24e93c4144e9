type Prices = number[];

function pick(prices: Prices, count: number): string {
  return prices[count].toFixed(2); // CRASH
}

pick([3, 5, 7], 3);
