function answer(question) {
  const reply = question * 2;
  return reply; // REPLY
}

require("readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(answer(Number(line))));
setInterval(() => {}, 50).unref();
console.log("ready");
