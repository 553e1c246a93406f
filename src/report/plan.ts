import { createColors } from 'picocolors';
import { count, printable, someOf } from '../common/text.ts';
import type { Audit, Grant, Plan } from '../model/index.ts';
import { describeWorkloads } from './graph.ts';
import { countFindings, formatFindings } from './text.ts';

type Section = [title: string, lines: string[]];

const indented = (text: string | undefined): string[] => text?.split('\n').map((line) => `  ${line}`) ?? [];
const byWhom = (byOperator: boolean): string => (byOperator ? ' (by the operator)' : '');

function describeGrant({ role, subjects, scope, rules, wildcards, secrets, escalation }: Grant): string[] {
  const size = rules === undefined ? 'not in the chart' : count(rules, 'rule');
  return [
    `${role} (${size}) to ${subjects.join(', ')}, ${scope === 'cluster' ? 'cluster-wide' : `in ${scope}`}`,
    ...wildcards.map((rule) => `  ! wildcard: ${rule}`),
    ...(secrets.length > 0 ? [`  ! secrets: ${secrets.join(', ')}`] : []),
    ...(escalation.length > 0 ? [`  ! can gain more rights: ${escalation.join(', ')}`] : []),
  ];
}

function auditSections({ patch, changes, crds, images, hostAccess, rbac }: Audit): Section[] {
  const patched = patch.flatMap(({ object, changes: made, diff }) => [
    object,
    ...made.map(({ field, reason }) => `  ${field}: ${reason}`),
    ...indented(diff),
  ]);
  const changed = changes?.flatMap(({ object, change, diff }) => [`${change} ${object}`, ...indented(diff)]);
  return [
    ['The post-renderer changes', patched.length > 0 ? patched : ['nothing']],
    ['Against the running release', changed?.length === 0 ? ['no change'] : (changed ?? [])],
    ['CRDs to apply first', crds.length > 0 ? [someOf(crds, 5)] : []],
    ['Images', images.map(({ image, byOperator }) => `${image}${byWhom(byOperator)}`)],
    [
      'Host access',
      hostAccess.map(({ object, byOperator, access }) => `${object}${byWhom(byOperator)}: ${access.join(', ')}`),
    ],
    ['RBAC', rbac.flatMap(describeGrant)],
  ];
}

export function planHeading({ action, release, namespace, chart, profile, profileReason, taken }: Plan): Section {
  return [
    `Plan: ${action === 'none' ? 'keep' : action} release ${release} in namespace ${namespace}`,
    [
      ...(chart ? [`chart ${chart.name} ${chart.version} (${chart.origin})`] : []),
      `profile ${profile}${profileReason ? `: ${profileReason}` : ''}`,
      ...taken.map(({ what, path, value }) => `${what}: ${path}=${JSON.stringify(value)}`),
    ],
  ];
}

export function planConclusion({ ok, action, findings, notChecked }: Plan): string {
  const drifted = findings.some(({ rule }) => rule === 'drift');
  const unchanged = drifted
    ? 'The release would not change, but the cluster has drifted from it'
    : 'There is nothing to change';
  const outcome = !ok ? 'The install would be refused' : action === 'none' ? unchanged : `The ${action} can finish`;
  const skipped = notChecked.length > 0 ? `, ${new Set(notChecked.map(({ rule }) => rule)).size} not checked` : '';
  return `${outcome}: ${countFindings(findings)}${skipped}. Nothing was written.`;
}

/** The audit first and the verdict last, where a terminal leaves it in view. */
export function formatPlan(plan: Plan, { colour }: { colour: boolean }): string {
  const colours = createColors(colour);
  const paint = (line: string): string =>
    /^ {2}\+/.test(line) ? colours.green(line) : /^ {2}-/.test(line) ? colours.red(line) : line;
  const sections: Section[] = [
    planHeading(plan),
    ...(plan.audit ? auditSections(plan.audit) : []),
    ['Workloads', plan.graph ? describeWorkloads(plan.graph) : []],
  ];
  const blocks = sections
    .filter(([, lines]) => lines.length > 0)
    .map(
      ([title, lines]) =>
        `${colours.bold(printable(title))}\n${lines.map((line) => `  ${paint(printable(line))}\n`).join('')}`,
    );
  return [...blocks, formatFindings(plan, { colour }), `${planConclusion(plan)}\n`].filter(Boolean).join('\n');
}
