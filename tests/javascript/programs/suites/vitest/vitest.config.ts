export default {
  resolve: { alias: { "@": new URL("./src", import.meta.url).pathname } },
  test: { coverage: { enabled: Boolean(process.env.COVERAGE) }, pool: process.env.POOL },
};
