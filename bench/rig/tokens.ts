// Tokens by o200k_base, the encoding of OpenAI's current models.
import { countTokens, decodeGenerator, encode } from "gpt-tokenizer/encoding/o200k_base";

export interface WireCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

export interface WireMessage {
  role: string;
  content: string | null;
  tool_calls?: WireCall[];
}

export interface WireRequest {
  model: string;
  messages: WireMessage[];
  tools?: { function: { name: string } }[];
  stream?: boolean;
}

/** The role and the marks around a message. */
const FRAME_TOKENS = 4;

const total = (counts: number[]): number => counts.reduce((sum, count) => sum + count, 0);

/** What a model writes around a call's arguments. */
export function callFrameTokens({ function: { name } }: WireCall): number {
  return countTokens(`{"name":"${name}","arguments":}`);
}

export function writtenTokens({ content, tool_calls = [] }: WireMessage): number {
  const calls = tool_calls.map((call) => callFrameTokens(call) + countTokens(call.function.arguments));
  return countTokens(content ?? "") + total(calls);
}

export function schemaTokens({ tools = [] }: WireRequest): number {
  return total(tools.map((tool) => countTokens(JSON.stringify(tool.function))));
}

export function messageTokens(message: WireMessage): number {
  return FRAME_TOKENS + writtenTokens(message);
}

export function requestTokens(request: WireRequest): number {
  return schemaTokens(request) + total(request.messages.map(messageTokens));
}

export function splitIntoTokens(text: string): string[] {
  return [...decodeGenerator(encode(text))];
}
