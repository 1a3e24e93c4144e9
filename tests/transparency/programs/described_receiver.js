let described = 0;
class Lazy {
  toString() {
    return `Lazy(${++described})`;
  }
  load() {
    return described;
  }
}
const lazy = new Lazy();
console.log(lazy.load());
