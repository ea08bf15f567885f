// npm run model:serve -- [--model HuggingFaceTB/SmolLM2-360M-Instruct | --gguf FILE] [--port 8080] [--threads N]
// Serves a small open model on loopback. llama.cpp comes from conda-forge and the weights from Hugging Face, once.
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { handOver, runOrExit } from "../../scripts/node-runtime.mjs";

const { values } = parseArgs({
  options: {
    model: { type: "string", default: "HuggingFaceTB/SmolLM2-360M-Instruct" },
    gguf: { type: "string" },
    threads: { type: "string", default: String(availableParallelism()) },
    port: { type: "string", default: "8080" },
  },
});
const prefix = resolve(".toolchain/llama");
const program = (name) => join(prefix, "bin", name);

if (!existsSync(program("llama-server"))) {
  const packages = ["llama.cpp=*=cpu*", "python=3.12", "gguf", "numpy"];
  runOrExit("micromamba", [
    "create",
    "-y",
    "-q",
    "-p",
    prefix,
    "--override-channels",
    "-c",
    "conda-forge",
    ...packages,
  ]);
}

function fetchAndConvert(model: string): string {
  const folder = resolve(".toolchain/models", basename(model));
  const file = `${folder}-Q4_0.gguf`;
  if (existsSync(file)) return file;
  mkdirSync(folder, { recursive: true });
  for (const name of ["config.json", "tokenizer.json", "model.safetensors"]) {
    runOrExit("curl", [
      "-fL",
      "--no-progress-meter",
      "-o",
      join(folder, name),
      `https://huggingface.co/${model}/resolve/main/${name}`,
    ]);
  }
  const [full, small] = [join(folder, "f16.gguf"), join(folder, "q4.gguf")];
  runOrExit(program("python"), [join(import.meta.dirname, "convert.py"), folder, full]);
  runOrExit(program("llama-quantize"), [full, small, "Q4_0"]);
  renameSync(small, file);
  rmSync(folder, { recursive: true });
  return file;
}

const file = values.gguf ?? fetchAndConvert(values.model);
const template = values.gguf ? [] : ["--chat-template-file", join(import.meta.dirname, "smollm2.jinja")];
const options = { "--model": file, "--alias": basename(file, ".gguf"), "--host": "127.0.0.1", "--port": values.port };
const tuning = ["--ctx-size", "8192", "--parallel", "1", "--threads", values.threads];
handOver(program("llama-server"), [...Object.entries(options).flat(), "--jinja", ...template, ...tuning], {});
