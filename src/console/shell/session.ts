import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { Waymark } from "../../client/index.ts";

const STORED_AS = "waymark.key";
export const SESSION_CHANGED = "waymark:session";

export function storedKey(): string | null {
  return sessionStorage.getItem(STORED_AS) ?? localStorage.getItem(STORED_AS);
}

export function signIn(key: string, remember: boolean): void {
  sessionStorage.removeItem(STORED_AS);
  (remember ? localStorage : sessionStorage).setItem(STORED_AS, key);
  dispatchEvent(new Event(SESSION_CHANGED));
}

export function signOut(): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(STORED_AS);
  dispatchEvent(new Event(SESSION_CHANGED));
}

/** A fragment is never sent to a server. Replacing it takes the key out of the address bar and the Back button. */
export function takeKeyFromLink(): void {
  if (!location.hash.startsWith("#key=")) return;
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key")?.trim();
  history.replaceState(null, "", "#/runs");
  if (key && /^[ -~]+$/.test(key)) signIn(key, true);
}

export function connect(key: string, onRefused?: () => void): Waymark {
  return new Waymark({
    url: location.origin,
    key,
    retries: 1,
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (response.status === 401) onRefused?.();
      return response;
    },
  });
}

export const ApiContext = createContext<Waymark | undefined>(undefined);

export function useApi(): Waymark {
  const api = useContext(ApiContext);
  if (!api) throw new Error("Nobody is signed in.");
  return api;
}
