const MIB = 1024 * 1024;

/** Far above real use; input past one of these is refused before it can exhaust memory. */
export const LIMITS = {
  streamBytes: 64 * MIB,
  valuesFileBytes: 8 * MIB,
  chartBytes: 128 * MIB,
  documents: 500_000,
  nesting: 200,
  /** Tokens in one document that is not plain block style; the full parser takes about 500 bytes for each. */
  parsedTokens: 1_000_000,
  parsedBytes: 8 * MIB,
  /** The same for a values file: twenty times the largest chart's values.yaml. */
  valuesTokens: 400_000,
  /** Nodes that aliases may add to one document. */
  aliasExpansion: 100_000,
  streamAliasExpansion: 1_000_000,
} as const;

export function inMebibytes(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
