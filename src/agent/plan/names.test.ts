import { expect, test } from "vitest";
import { tidyPlan } from "./read.ts";

const idsOf = (steps, { answer = undefined, taken = [] } = {}) =>
  tidyPlan({ steps, ...(answer && { answer }) }, taken).steps.map(({ id }) => id);
const lookUp = (user, id = undefined) => ({ ...(id && { id }), tool: "get_user", args: { user } });

test("a step with no id is named after its tool, around the ids in use", () => {
  expect(idsOf([lookUp("a"), lookUp("b"), { title: "Think" }])).toEqual(["get_user", "get_user_2", "step"]);
  expect(idsOf([lookUp("a"), lookUp("b", "get_user")], { taken: ["get_user_2"] })).toEqual(["get_user_3", "get_user"]);
  expect(idsOf([lookUp("a")], { answer: "${get_user.name}" })).toEqual(["get_user"]);
});

test.each([
  ["a reference", { id: "x", tool: "suspend", args: { user: "${get_user.id}" } }],
  ["a condition", { id: "x", tool: "suspend", when: { path: "get_user.active", equals: true } }],
  ["needs", { id: "x", tool: "suspend", needs: "get_user" }],
])("%s that could mean either of two steps is left for the check to refuse", (_, write) => {
  expect(idsOf([lookUp("a"), lookUp("b"), write])).toEqual(["get_user", undefined, "x"]);
  expect(idsOf([lookUp("b"), write], { taken: ["get_user"] })).toEqual([undefined, "x"]);
});
