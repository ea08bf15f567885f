import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readSource, readValue } from "./documents.ts";

const folder = mkdtempSync(join(tmpdir(), "waymark-documents-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(name, content) {
  writeFileSync(join(folder, name), content);
  return readSource(join(folder, name));
}
const yaml = "url: https://café.example\nmost: 0.5\n";

test.each([
  ["cr.yaml", yaml.replaceAll("\n", "\r"), 2],
  ["fenced.yaml", `\`\`\`yaml\n${yaml}\`\`\`\n`, 3],
  ["big-endian.yaml", Buffer.from(`\ufeff${yaml}`, "utf16le").swap16(), 2],
  ["unmarked.yaml", Buffer.from(yaml, "utf16le"), 2],
  ["comments.json", '// It\'s ours\n{"url": "https://café.example", /* a\nb */\n"most": 0.5 // half\n}', 4],
])("%s reads like the clean file, and keeps its lines", (name, content, line) => {
  const { value, locate } = read(name, content);
  expect(value).toEqual({ url: "https://café.example", most: 0.5 });
  expect(locate({ field: "most", message: "is odd" })).toContain(`${name}:${line}:1: most`);
});

test.each([
  ["latin.yaml", Buffer.from(yaml, "latin1"), "is not UTF-8"],
  ["pasted.yaml", "a:\u00a0b\nc: d", ":1:3: This is a no-break space"],
  ["indented.yaml", "a:\n\u00a0\u00a0b: c", ":2:1: This line is indented with no-break"],
  ["nan.json", '{"most": NaN}', ":1:10: NaN is not a JSON value"],
  ["postcode.yaml", "zip: 01234", ":1:6: 01234 would be read as the number 1234"],
  ["phone.yaml", "phone: +6421555", "would be read as the number 6421555"],
  ["commit.yaml", "commit: 12345e6", "would be read as the number 12345000000"],
])("%s is refused with its cause", (name, content, cause) => {
  expect(() => read(name, content)).toThrow(cause);
});

test("a flag's value is refused where it would be misread", () => {
  expect(readValue("--input", '{a: "007", b: 0, c: -0.5, d: null, "e":1}')).toEqual({
    a: "007",
    b: 0,
    c: -0.5,
    d: null,
    e: 1,
  });
  expect(() => readValue("--input", "{kind:login}")).toThrow("--input:1:2: kind:login has no value");
  expect(() => readValue("--input", "{text: Hello, world}")).toThrow("quote text that holds a comma");
  const { file } = read("input.json", "[1]");
  expect(() => readValue("--input", file)).toThrow(`write @${file}`);
  expect(readValue("--input", `@${file}`)).toEqual([1]);
});
