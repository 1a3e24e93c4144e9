// Builds the page with webpack, once for each devtool that is named, into dist/DEVTOOL.
const fs = require("node:fs");
const webpack = require("webpack");

for (const devtool of process.argv.slice(2)) {
  const path = `${__dirname}/dist/${devtool}`;
  const rules = [{ test: /\.tsx?$/, loader: "esbuild-loader", options: { jsx: "automatic", target: "es2022" } }];
  const resolve = { extensions: [".tsx", ".ts", ".js"] };
  const config = { mode: "development", entry: "./src/main.tsx", resolve, module: { rules } };
  webpack({ ...config, devtool: devtool !== "none" && devtool, output: { path } }, (error, stats) => {
    if (error || stats.hasErrors()) throw error ?? new Error(stats.toString("errors-only"));
    fs.writeFileSync(`${path}/index.html`, '<div id="root"></div><script src="main.js"></script>');
  });
}
