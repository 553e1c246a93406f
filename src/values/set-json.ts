import { isMapping } from '../common/data.ts';
import { LIMITS } from '../common/limits.ts';
import { layerOf, layerOfAssignments, type ValuesLayer } from './layers.ts';
import { type Assignment, FlagReader } from './set-flags.ts';

const FLAG = '--set-json';
const HINT = `Write it as in ${FLAG} 'key={"a":[1,2]}', with quotes around the whole.`;

function skipSpace(reader: FlagReader): void {
  while (/\s/.test(reader.text.charAt(reader.at))) reader.at += 1;
}

/** One JSON value; a comma ends it only outside its own brackets and strings. */
function readJson(reader: FlagReader): unknown {
  const start = reader.at;
  let depth = 0;
  do {
    const character = reader.text.charAt(reader.at++);
    if (character === '"') reader.until('"');
    else if ('[{'.includes(character)) depth += 1;
    else if (']}'.includes(character)) depth -= 1;
    else if (depth === 0) while (/[\w.+-]/.test(reader.text.charAt(reader.at))) reader.at += 1;
    if (depth > LIMITS.nesting) reader.fail(`the value is more than ${LIMITS.nesting} levels deep`, HINT);
  } while (depth > 0 && !reader.done);
  try {
    return JSON.parse(reader.text.slice(start, reader.at), (_, value) => {
      if (value === Infinity || value === -Infinity) throw new RangeError();
      return value;
    });
  } catch {
    return reader.fail('the value is not JSON', HINT);
  }
}

/** `key=json` pairs or, as in Helm 4, one JSON object that merges like a file. */
export function parseSetJson(text: string): ValuesLayer {
  const isObject = text.trimStart().startsWith('{');
  const reader = new FlagReader(FLAG, isObject ? text.trim() : text);
  if (isObject) {
    const values = readJson(reader);
    return reader.done && isMapping(values) ? layerOf(FLAG, values) : reader.fail('text follows the object', HINT);
  }
  const assignments: Assignment[] = [];
  while (!reader.done) {
    const path = reader.path();
    skipSpace(reader);
    assignments.push({ path, value: reader.done || reader.text[reader.at] === ',' ? null : readJson(reader) });
    skipSpace(reader);
    reader.skip(',');
  }
  return layerOfAssignments(FLAG, assignments);
}
