const seen = [];
const described = {
  toString() {
    return `Lazy(${seen.push("toString")})`;
  },
  [Symbol.for("nodejs.util.inspect.custom")]() {
    return `Lazy(${seen.push("inspect")})`;
  },
};
const watched = new Proxy({ a: 1 }, { get: (_, name) => seen.push(name) });
const values = { lazy: Object.create(described), items: [1, 2].values(), watched };
const lazy = values.lazy;
console.log(seen, values.items.next(), typeof lazy);
