const clock = require("@sinonjs/fake-timers").install({ now: 0 });

const fired = [];
setTimeout(() => fired.push(Date.now()), 50);
const waiting = clock.countTimers();
clock.tick(100);
clock.uninstall();
console.log(waiting, fired);
