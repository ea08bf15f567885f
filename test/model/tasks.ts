// Free-form tasks for the example agents. A task succeeds when the run does, the company's audit trail holds every
// write in `writes` and none in `never`, and the answer matches `answer`. Patterns are matched against "ROUTE {args}".
export const TASKS = [
  { agent: "lookup", task: "Is alice@example.com active or suspended?", answer: /active/i },
  { agent: "lookup", task: "Who is the manager of bob@example.com?", answer: /dana/i },
  {
    agent: "triage",
    task: "Is the address 203.0.113.66 malicious? Change nothing.",
    answer: /^(?!.*not malicious).*(malicious|yes)/is,
    never: [/./],
  },
  {
    agent: "triage",
    task: "Triage ticket SEC-101, about a login by alice@example.com.",
    writes: [/suspend.*alice/, /sessions.*alice/, /SEC-101.*escalated|escalated.*SEC-101/],
  },
  {
    agent: "refund",
    task: "Refund 40 dollars on order ORD-1001, which arrived cracked.",
    writes: [/refunds.*"amount":40\b/],
    never: [/ORD-100[23]/],
  },
  { agent: "refund", task: "Settle ticket SUP-302.", writes: [/refunds.*"amount":480\b/, /SUP-302/] },
  {
    agent: "offboarding",
    task: "Only deactivate the VPN account and the badge of carol@example.com.",
    writes: [/vpn.*carol/, /badges.*carol/],
    never: [/identity|\/hr\//],
  },
  {
    agent: "offboarding",
    task: "Offboard carol@example.com.",
    writes: [
      "suspend",
      "groups",
      "cloud",
      "code",
      "lock",
      "mail",
      "drive",
      "chat/accounts",
      "vpn",
      "vault",
      "crm",
      "oncall",
      "badges",
      "/hr/",
    ].map((system) => new RegExp(system)),
  },
];
