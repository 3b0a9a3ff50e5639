// Prints the median and 99th percentile, in microseconds, of each step that serve.py names.

import { Gate } from "../npm/dist/esm/index.js";

const [options, count, size] = process.argv.slice(2).map((text) => JSON.parse(text));
const gate = new Gate(options);
const args = { command: "git status && ls -la src", amount: 1, note: "x".repeat(size) };
const refund = gate.guard("refund", () => ({ done: true }), { run: "run" });
const steps = [
  async () => {
    if ((await gate.check("Bash", args)).blocked) throw new Error("the call was blocked");
  },
  gate.guard("Bash", () => ({ done: true })),
  () => refund(args),
];

const figures = [];
for (const step of steps) {
  const times = [];
  for (let index = 0; index < count * 1.25; index++) {
    const start = performance.now();
    await step(args);
    times.push((performance.now() - start) * 1000);
  }
  const warm = times.slice(-count).sort((a, b) => a - b);
  figures.push([0.5, 0.99].map((share) => Math.round(warm[Math.floor(count * share)])));
}
await gate.close();
console.log(JSON.stringify(figures));
