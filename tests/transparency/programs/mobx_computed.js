const { observable } = require("mobx");

let computed = 0;
const cart = observable({
  count: 1,
  get total() {
    computed += 1;
    return this.count * 2;
  },
});
cart.count += 1;
console.log(computed, cart.total);
