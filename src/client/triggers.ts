import { route, type Transport } from "./transport.ts";
import type { CallOptions, Page, StoredTrigger, TriggerInput } from "./types.ts";

export class Triggers {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async list(options: CallOptions = {}): Promise<StoredTrigger[]> {
    return (await this.#transport.json<Page<StoredTrigger>>("GET", "/v1/triggers", options)).data;
  }

  get(name: string, options: CallOptions = {}): Promise<StoredTrigger> {
    return this.#transport.json("GET", route`/v1/triggers/${name}`, options);
  }

  save(name: string, definition: TriggerInput, options: CallOptions = {}): Promise<StoredTrigger> {
    return this.#transport.json("PUT", route`/v1/triggers/${name}`, { ...options, body: definition });
  }

  /** Throws what `save` would, and stores nothing. */
  check(name: string, definition: TriggerInput, options: CallOptions = {}): Promise<void> {
    const request = { ...options, body: definition, query: { check: true } };
    return this.#transport.json("PUT", route`/v1/triggers/${name}`, request);
  }

  delete(name: string, options: CallOptions = {}): Promise<void> {
    return this.#transport.json("DELETE", route`/v1/triggers/${name}`, options);
  }
}
