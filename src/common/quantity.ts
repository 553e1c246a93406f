import type { Values } from '../model/index.ts';
import { dig } from './data.ts';

const SUFFIXES: Values = { n: 1e-9, u: 1e-6, m: 1e-3, '': 1, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18 };

/** A Kubernetes quantity such as `250m` or `1Gi`; NaN for anything else. */
export function quantityOf(value: unknown): number {
  const [, amount, suffix = ''] = /^([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(\D*)$/.exec(String(value)) ?? [];
  const binary = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'].indexOf(suffix);
  return Number(amount) * (binary >= 0 ? 1024 ** (binary + 1) : Number(dig(SUFFIXES, suffix)));
}
