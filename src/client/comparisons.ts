import { freshKey, route, type Transport } from "./transport.ts";
import type { CallOptions, Comparison, NewComparison, StartOptions, WaitOptions } from "./types.ts";

export class Comparisons {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  create(body: NewComparison, { idempotencyKey = freshKey(), ...options }: StartOptions = {}): Promise<Comparison> {
    return this.#transport.json("POST", "/v1/comparisons", { ...options, body, idempotencyKey });
  }

  get(id: string, options: WaitOptions = {}): Promise<Comparison> {
    return this.#transport.json("GET", route`/v1/comparisons/${id}`, options);
  }

  cancel(id: string, options: CallOptions = {}): Promise<Comparison> {
    return this.#transport.json("POST", route`/v1/comparisons/${id}/cancel`, options);
  }
}
