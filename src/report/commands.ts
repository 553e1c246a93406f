import { shellCommand } from '../common/text.ts';
import type { Finding } from '../model/index.ts';

const COMMAND =
  /`(kubectl|helm (?:history|upgrade|uninstall|rollback|status|get)|cnistrap (?!profiles|validate|images|export (?!chart)))[^`]*(?=`)/g;

/** The same findings, with `--kube-context` and `--kubeconfig` on each command that their hints name. */
export function inContext(findings: readonly Finding[], connection: readonly string[]): Finding[] {
  const flagsFor = (program: string): string =>
    shellCommand(
      connection.map((word) => (program === 'kubectl' ? word.replace(/^--kube-context=/, '--context=') : word)),
    );
  const withFlags = (hint: string): string =>
    hint.replace(COMMAND, (command, program) => `${command} ${flagsFor(program)}`);
  return findings.map((finding) => (connection.length > 0 ? { ...finding, hint: withFlags(finding.hint) } : finding));
}
