import { badInput } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';

/** One document with its leading `---`. Joined, the pieces are the stream again, byte for byte. */
export interface Piece {
  text: string;
  /** Where it starts in the stream. */
  offset: number;
}

// At the start of a line these end a document even inside a scalar, whose own `---` is always indented.
const BOUNDARY = /\n(?=\uFEFF?---(?:[ \t\r\n]|$))|\n\.\.\.(?:[ \t][^\n]*)?\r?\n/g;

export function splitStream(stream: string): Piece[] {
  const starts = [0];
  for (const match of stream.matchAll(BOUNDARY)) {
    if (starts.push(match.index + match[0].length) > LIMITS.documents) {
      const message = `The manifests are refused: they hold more than ${LIMITS.documents} documents.`;
      throw badInput({ rule: 'input-limit', message, hint: 'Check that it is the right input.' });
    }
  }
  return starts.map((offset, index) => ({ offset, text: stream.slice(offset, starts[index + 1]) }));
}

export function positionAt(stream: string, offset: number): { line: number; column: number } {
  let line = 1;
  let lineStart = 0;
  for (let at = stream.indexOf('\n'); at !== -1 && at < offset; at = stream.indexOf('\n', at + 1)) {
    line++;
    lineStart = at + 1;
  }
  return { line, column: offset - lineStart + 1 };
}
