import { printable } from '../model/text.ts';

/** Rows in aligned columns. */
export function table(rows: readonly (readonly string[])[], indent = '  '): string[] {
  const cells = rows.map((row) => row.map(printable));
  const width = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  return cells.map((row) => `${indent}${row.map((cell, column) => cell.padEnd(width(column))).join('  ')}`.trimEnd());
}
