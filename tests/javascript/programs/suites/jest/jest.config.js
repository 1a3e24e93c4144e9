module.exports = {
  collectCoverage: true,
  transform: { "\\.ts$": "<rootDir>/transform.js" },
};
