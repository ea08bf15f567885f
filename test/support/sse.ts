import { EventSourceParserStream } from "eventsource-parser/stream";

/** Reads server-sent events until the stream ends, or hangs up once `isLast` holds. */
export async function readEvents(response: Response, isLast = (_event) => false) {
  const events = [];
  const stream = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  for await (const { id, event, data } of stream) {
    events.push({ id, event, ...JSON.parse(data) });
    if (isLast(events.at(-1))) break;
  }
  return events;
}
