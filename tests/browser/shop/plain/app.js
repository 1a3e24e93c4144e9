function greet(name) {
  const greeting = `Hello, ${name}`;
  document.title = greeting;
}

function fail(stock) {
  return stock.tea.count;
}

const ready = { items: 2 };
console.log("ready", ready);
