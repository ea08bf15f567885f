import { expect, onTestFinished, test, vi } from "vitest";
import { Editor } from "./editor.ts";

test("an edit that cannot be read is there to mend, and one that changes nothing decides nothing", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const editor = new Editor({ amount: 100 });
  const replace = (from, to) => {
    const script = `f=process.argv[1];fs.writeFileSync(f,fs.readFileSync(f,'utf8').replace('${from}','${to}'))`;
    vi.stubEnv("VISUAL", `"${process.execPath}" -e "${script}"`);
    return editor.open();
  };
  expect(() => replace("100", "100")).toThrow("Nothing was changed");
  expect(() => replace("100", "4o")).toThrow("edit.json:2:13: 4o is not a JSON value");
  expect(replace("4o", "40")).toEqual({ amount: 40 });
});
