function pick(prices, count) {
  return prices[count].toFixed(2); // CRASH
}

console.log(pick([3, 5, 7], 3));
