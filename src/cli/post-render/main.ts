import { exitWith } from '../terminal.ts';
import { renderWithFlags } from './flags.ts';

void renderWithFlags(process.argv.slice(2)).then(exitWith);
