import { printable } from '../common/text.ts';
import type { Graph, GraphStep, StepState } from '../model/index.ts';

const STYLES: Record<StepState, string> = {
  done: 'fill:#e6e6e6,color:#000',
  starts: 'fill:#d5f0d5,color:#000',
  late: 'fill:#d6e6fa,color:#000',
  doubtful: 'fill:#fdf0c4,color:#000',
  stuck: 'fill:#f8d0d0,color:#000',
};

/** Inside quotes Mermaid still reads markup and its own entities. */
function quoted(text: string): string {
  return `"${printable(text).replace(/[^\w ,./:=()'-]/gu, (character) => `#${character.codePointAt(0)};`)}"`;
}

/** An arrow leads from a step to what it waits for. Those of a deadlock are thick. */
export function formatMermaid({ steps, edges }: Graph): string {
  const names = new Map(steps.map(({ id }, index) => [id, `s${index}`]));
  const lines = [
    ...steps.map(({ id, label, state }) => `${names.get(id)}[${quoted(label)}]:::${state}`),
    ...edges.map(
      ({ from, to, reason, inDeadlock }) =>
        `${names.get(from)} ${inDeadlock ? '==>' : '-->'}|${quoted(reason)}| ${names.get(to)}`,
    ),
    ...Object.entries(STYLES).map(([state, style]) => `classDef ${state} ${style}`),
  ];
  return `flowchart TD\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

const ORDER: StepState[] = ['starts', 'late', 'doubtful', 'stuck'];

/** A line for each workload: whether it starts at once, late or never, and what a late one waits for. */
export function describeWorkloads({ steps, edges }: Graph): string[] {
  const byId = new Map(steps.map((step) => [step.id, step]));
  const awaited = ({ id, state }: GraphStep): string => {
    const next = edges.filter(({ from }) => from === id).flatMap(({ to }) => byId.get(to) ?? []);
    const network = next.find((step) => step.state !== 'done' && ['nodes', 'network', 'service'].includes(step.kind));
    return state === 'late' && network ? `, after ${network.label}` : '';
  };
  return steps
    .filter(({ kind }) => kind === 'workload' || kind === 'hook')
    .sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state))
    .map((step) => `${step.state.padEnd(8)} ${step.label}${awaited(step)}`);
}
