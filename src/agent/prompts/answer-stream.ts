import { JSONParser } from "@streamparser/json";

/** Takes `finish`'s arguments piece by piece, and gives the text that each piece adds to the answer. Never throws. */
export function answerReader(): (piece: string) => string {
  const parser = new JSONParser({ paths: ["$.answer"], emitPartialTokens: true, emitPartialValues: true });
  let answer = "";
  let broken = false;
  parser.onValue = ({ value }) => {
    if (typeof value === "string" && value.startsWith(answer)) answer = value;
  };
  parser.onError = () => {
    broken = true;
  };
  return (piece) => {
    const known = answer.length;
    if (!broken && !parser.isEnded) parser.write(piece);
    return answer.slice(known);
  };
}
