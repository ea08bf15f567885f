import type { IconName } from "../ui/icon.tsx";

/** `key` follows g on the keyboard. */
export const SECTIONS: { path: string; title: string; icon: IconName; key: string }[] = [
  { path: "runs", title: "Runs", icon: "runs", key: "r" },
  { path: "inbox", title: "Inbox", icon: "inbox", key: "i" },
  { path: "agents", title: "Agents", icon: "agents", key: "a" },
  { path: "playground", title: "Playground", icon: "play", key: "p" },
  { path: "metrics", title: "Metrics", icon: "metrics", key: "m" },
  { path: "triggers", title: "Triggers", icon: "triggers", key: "t" },
  { path: "reference", title: "API", icon: "code", key: "d" },
];
