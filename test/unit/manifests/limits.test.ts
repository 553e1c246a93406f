import { expect, test } from 'vitest';
import { readObjects } from '../../../src/manifests/stream.ts';
import { patchStream, readStream } from '../../../src/patch/stream.ts';
import { plugins } from '../../../src/plugins/registry.ts';
import { canBootstrap } from '../../support/manifests.ts';

const configMap = (data) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  ${data}\n`;

test.each([
  ['a: [\n  x,\n  z\n  ]', ['x', 'z']],
  ['a: "x\nz"', 'x z'],
  ["a: 'x\n\nz'", 'x\nz'],
  ['a: "x"#c', 'x'],
])('S4: %j is read as Helm reads it', (data, a) => {
  expect(readObjects(configMap(data))[0].data).toEqual({ a });
});

test('S5: every target of a List in flow style is patched', () => {
  const spec = (more) =>
    `{containers: [{volumeMounts: [{name: c, mountPath: /c}]}], volumes: [{name: c, hostPath: {path: /etc/cni/net.d}}]${more}}`;
  const items = ['', ', hostNetwork: false', ', tolerations: [{key: a}]', ', tolerations: []'].map(
    (more, index) =>
      `- apiVersion: apps/v1\n  kind: DaemonSet\n  metadata: {name: a${index}}\n  spec: {template: {spec: ${spec(more)}}}\n`,
  );
  const { texts } = patchStream(readStream(`kind: List\nitems:\n${items.join('')}`), plugins);
  expect(readObjects(texts.join('')).map(canBootstrap)).toEqual([true, true, true, true]);
});

test('S5: aliases are limited for the whole stream', () => {
  const levels = [
    'a: &a [x, x, x, x, x, x, x, x]',
    ...'bcde'.split('').map((key, index) => `${key}: &${key} [${Array(8).fill(`*${'abcd'[index]}`)}]`),
  ];
  const document = `---\n${configMap(levels.join('\n  '))}`;
  expect(readObjects(document)).toHaveLength(1);
  expect(() => readObjects(document.repeat(30))).toThrow(/aliases up to here expand/);
});
