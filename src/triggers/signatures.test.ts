import { createHmac } from "node:crypto";
import * as fc from "fast-check";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { SENDERS } from "./senders.ts";
import { hexSignatures, presentedSecret, signStandard, standardSignatures } from "./signatures.ts";

const seeded = { seed: 20261225, numRuns: 200 };
const digests = fc.array(fc.uint8Array({ minLength: 32, maxLength: 32 }), { maxLength: 4 });
const encode = (bytes, encoding) => Buffer.from(bytes).toString(encoding);

describe("header parsers", () => {
  test("hex digests are found in any case and spacing, among entries of other versions", async () => {
    const property = fc.property(digests, fc.constantFrom(",", ", "), fc.boolean(), (list, comma, upper) => {
      const entries = list.flatMap((digest) => [`v1=${encode(digest, "hex")}`, `v2=${encode(digest, "hex")}`, "v1=ab"]);
      const header = entries.join(comma);
      expect(hexSignatures(upper ? header.toUpperCase() : header, "v1=")).toEqual(list);
    });
    await fc.assert(property, seeded);
  });

  test("base64 digests are found among entries of other versions", async () => {
    const property = fc.property(digests, (list) => {
      const entries = list.flatMap((digest) => [
        `v1a,${encode(digest, "base64")}`,
        `v1,${encode(digest, "base64")}`,
        "v1,",
      ]);
      expect(standardSignatures(entries.join(" "))).toEqual(list);
    });
    await fc.assert(property, seeded);
  });

  test("a Basic password comes back whole, colons and all", async () => {
    const property = fc.property(fc.string({ unit: "grapheme", minLength: 1 }), (password) => {
      expect(presentedSecret(`basic ${encode(`user:${password}:`, "base64")}`)).toBe(`${password}:`);
    });
    await fc.assert(property, seeded);
  });

  test("any text gives only whole digests, and no empty secret", async () => {
    const piece = fc.oneof(
      fc.string({ unit: "binary" }),
      fc.constantFrom("v1,", "v1=", "Basic ", "Bearer ", ",", " ", "=", "a".repeat(43), "0".repeat(64)),
    );
    const property = fc.property(fc.array(piece, { maxLength: 6 }), (pieces) => {
      const header = pieces.join("");
      const found = [...hexSignatures(header, "v1="), ...hexSignatures(header, ""), ...standardSignatures(header)];
      expect(found.filter(({ length }) => length !== 32)).toEqual([]);
      expect(presentedSecret(header)).not.toBe("");
    });
    await fc.assert(property, { ...seeded, numRuns: 2_000 });
  });
});

const NOW = 1_800_000_000_000;
const SECONDS = String(NOW / 1000);
const mac = (secret, lead, body, encoding = "hex") =>
  createHmac("sha256", secret).update(lead).update(body).digest(encoding);
const standard = (family) => (s, b) => ({
  [`${family}-id`]: "m",
  [`${family}-timestamp`]: SECONDS,
  [`${family}-signature`]: `v1,${mac(s, `m.${SECONDS}.`, b, "base64")}`,
});

const SCHEMES = [
  { source: "generic", timed: true, sign: standard("webhook") },
  { source: "generic", timed: true, sign: standard("svix") },
  { source: "github", sign: (s, b) => ({ "x-hub-signature-256": `sha256=${mac(s, "", b)}` }) },
  { source: "jira", sign: (s, b) => ({ "x-hub-signature": `sha256=${mac(s, "", b)}` }) },
  { source: "sentry", sign: (s, b) => ({ "sentry-hook-signature": mac(s, "", b) }) },
  { source: "pagerduty", sign: (s, b) => ({ "x-pagerduty-signature": `v1=${mac("old", "", b)},v1=${mac(s, "", b)}` }) },
  { source: "grafana", sign: (s, b) => ({ "x-grafana-alerting-signature": mac(s, "", b) }) },
  {
    source: "grafana",
    timed: true,
    trigger: { signature_header: "X-Sig", timestamp_header: "X-Time" },
    sign: (s, b) => ({ "x-time": SECONDS, "x-sig": mac(s, `${SECONDS}:`, b) }),
  },
  {
    source: "slack",
    timed: true,
    sign: (s, b) => ({
      "x-slack-request-timestamp": SECONDS,
      "x-slack-signature": `v0=${mac(s, `v0:${SECONDS}:`, b)}`,
    }),
  },
];

test.for(SCHEMES)("$source takes a signature by either secret, over exactly these bytes", async (scheme) => {
  const { source, sign, timed = false, trigger = {} } = scheme;
  const accepts = async (headers, body, now = NOW) => {
    const signed = { headers: new Headers(headers), body, secrets: ["next-é", "current!"], now };
    return (await SENDERS[source].verify(signed, trigger)) === undefined;
  };
  const property = fc.asyncProperty(fc.uint8Array({ minLength: 1 }), fc.nat(), async (body, at) => {
    const changed = body.with(at % body.length, body[at % body.length] ^ 1);
    const headers = sign("current!", body);
    expect([await accepts(headers, body), await accepts(sign("next-é", body), body)]).toEqual([true, true]);
    const refused = [accepts(headers, changed), accepts(sign("other", body), body), accepts({}, body)];
    expect(await Promise.all(refused)).toEqual([false, false, false]);
    const late = [300_000, 301_000, -301_000].map((ms) => accepts(headers, body, NOW + ms));
    expect(await Promise.all(late)).toEqual([true, !timed, !timed]);
  });
  await fc.assert(property, { ...seeded, numRuns: 10 });
});

test.for(Object.keys(SENDERS))("%s takes a bearer secret unless it always signs", async (source) => {
  const verify = (authorization) => {
    const signed = { headers: new Headers({ authorization }), body: new Uint8Array(), secrets: ["right"], now: NOW };
    return SENDERS[source].verify(signed, {});
  };
  expect((await verify("Bearer right")) === undefined).toBe(!["github", "slack"].includes(source));
  expect(await verify("Bearer righ")).toBeDefined();
});

test("an outgoing webhook verifies under each secret of a rotation", async () => {
  const secrets = [`whsec_${btoa("the old secret")}`, btoa("the new secret")];
  const headers = await signStandard("msg_1", '{"a":"é"}', secrets, Date.now());
  for (const secret of secrets) expect(new Webhook(secret).verify('{"a":"é"}', headers)).toEqual({ a: "é" });
});
