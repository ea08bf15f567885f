import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Icon } from "../ui/icon.tsx";
import { go } from "./location.ts";
import { SECTIONS } from "./sections.ts";

const KEYS: [string[], string][] = [
  ...SECTIONS.map(({ key, title }): [string[], string] => [["g", key], `Go to ${title}`]),
  [["j", "k"], "Next and previous item"],
  [["/"], "Search"],
  [["Ctrl", "Enter"], "Send the form"],
  [["?"], "This list"],
];

function moveFocus(by: number): void {
  const items = [...document.querySelectorAll<HTMLElement>("main [data-item]")];
  const at = items.findIndex((item) => item.contains(document.activeElement));
  items[Math.max(0, Math.min(items.length - 1, at + by))]?.focus();
}

/** Handles the keys, and lists them. No single key decides a request. */
export function Shortcuts(): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    let previous = "";
    const press = (event: KeyboardEvent): void => {
      const { key } = event;
      const field = (event.target as Element).closest<HTMLInputElement>("input, textarea, select");
      if (key === "Enter" && (event.ctrlKey || event.metaKey)) field?.form?.requestSubmit();
      if (key === "Escape") field?.blur();
      if (field || event.ctrlKey || event.metaKey || event.altKey) return;
      const section = previous === "g" ? SECTIONS.find((each) => each.key === key) : undefined;
      previous = key;
      if (section) go(section.path);
      else if (key === "j" || key === "k") moveFocus(key === "j" ? 1 : -1);
      else if (key === "/") document.querySelector<HTMLElement>("input[type=search]")?.focus();
      else if (key === "?") dialog.current?.showModal();
      else return;
      event.preventDefault();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);
  return (
    <>
      <button
        type="button"
        class="ghost wide-only"
        aria-label="Keyboard shortcuts"
        title="Keyboard shortcuts"
        onClick={() => dialog.current?.showModal()}
      >
        <Icon name="keyboard" />
      </button>
      <dialog ref={dialog} class="stack" aria-label="Keyboard shortcuts">
        <h2>Keyboard shortcuts</h2>
        {KEYS.map(([keys, meaning]) => (
          <div class="row" key={meaning}>
            <span class="grow">{meaning}</span>
            {keys.map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </div>
        ))}
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </dialog>
    </>
  );
}
