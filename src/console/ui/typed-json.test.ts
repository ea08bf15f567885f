import { expect, test } from "vitest";
import { lineAt, offsetOf } from "./typed-json.ts";

const text = `{
  "note": "\\"tools\\": [{,",
  "tool": 1,
  "tools": [
    { "name": "a", "list": [1, 2] },
    { "name": "b",
      "http": { "url": "x" } }
  ]
}`;

test.each([
  ["tool", 3],
  ["tools[0].list[1]", 5],
  ["tools[1].http.url", 7],
  ["tools[1].missing", 6],
  ["body", 1],
])("the field %s is found on line %i", (field, line) => {
  expect(lineAt(text, offsetOf(text, field))).toBe(line);
});
