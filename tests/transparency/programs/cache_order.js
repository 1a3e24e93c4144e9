const { LRUCache } = require("lru-cache");
const lodash = require("lodash");

const cache = new LRUCache({ max: 2 });
const mapped = [];
const chain = lodash([1, 2]).map((item) => mapped.push(item));
cache.set("a", 1).set("b", 2);
cache.get("a");
cache.set("c", 3);
console.log([...cache.keys()], mapped.length, typeof chain);
