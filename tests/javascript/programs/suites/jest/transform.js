const { transpileModule } = require(process.env.TYPESCRIPT);

const compilerOptions = { module: "commonjs", target: "es2022", esModuleInterop: true, inlineSourceMap: true };
exports.process = (source, fileName) => ({
  code: transpileModule(source, { fileName, compilerOptions }).outputText,
});
