import type { ComponentChildren, Ref, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface Field {
  label: string;
  value: string;
  onChange(value: string): void;
}
/** Values and their labels. */
export type Choices = [string, string][];

export function Form({ onSubmit, ...rest }: { onSubmit(): void; class?: string; children: ComponentChildren }): VNode {
  const submit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };
  return <form {...rest} onSubmit={submit} />;
}

export function TextArea({
  label,
  value,
  onChange,
  code,
  ...rest
}: Field & { code?: boolean; required?: boolean; placeholder?: string; rows?: number }): VNode {
  return (
    <label>
      {label}
      <textarea
        rows={2}
        {...rest}
        class={code ? "mono" : ""}
        spellcheck={!code}
        autocapitalize="off"
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

export function Select({
  label,
  value,
  onChange,
  choices,
  shown,
}: Field & { choices: Choices; shown?: boolean }): VNode {
  return (
    <label>
      {shown && label}
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {choices.map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Segments({
  label,
  value,
  onChange,
  choices,
  look = "segments",
}: Field & { choices: Choices; look?: "segments" | "tabs" }): VNode {
  return (
    <fieldset class={look} aria-label={label}>
      {choices.map(([choice, text]) => (
        <button type="button" key={choice} aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function Search({ label, value, onChange }: Field): VNode {
  return (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

/** A text area with line numbers. */
export function CodeEditor({
  label,
  value,
  onChange,
  marked = [],
  area,
}: Field & { marked?: number[]; area?: Ref<HTMLTextAreaElement> }): VNode {
  const lines = value.split("\n").map((_, index) => index + 1);
  return (
    <div class="editor mono">
      <div class="gutter" aria-hidden="true">
        {lines.map((line) => (
          <div key={line} class={marked.includes(line) ? "marked" : ""}>
            {line}
          </div>
        ))}
      </div>
      <textarea
        ref={area}
        aria-label={label}
        rows={lines.length + 1}
        wrap="off"
        spellcheck={false}
        autocapitalize="off"
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </div>
  );
}

/** Its content is drawn only while it is open. */
export function Disclosure({ summary, children }: { summary: ComponentChildren; children: ComponentChildren }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary data-item>
        <Icon name="chevron" />
        {summary}
      </summary>
      {open && <div class="stack">{children}</div>}
    </details>
  );
}
