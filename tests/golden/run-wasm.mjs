// Cargo's runner for wasm32: calls the module's `main`, and exits with its status.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
process.exit(instance.exports.main(0, 0));
