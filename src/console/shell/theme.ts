const STORED_AS = "waymark.theme";

export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(STORED_AS) ?? "";
}

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(STORED_AS) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(STORED_AS);
  else localStorage.setItem(STORED_AS, next);
  applyTheme();
}
