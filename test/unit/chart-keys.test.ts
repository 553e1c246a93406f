import { expect, test } from 'vitest';
import { checkSchema } from '../../src/checks/schemas/check.ts';
import { factsOfChart } from '../../src/checks/schemas/derive.ts';
import { formatPath } from '../../src/common/paths.ts';

function faults(template, defaults, values, schema = {}) {
  const files = new Map([
    ['templates/a.yaml', Buffer.from(template)],
    ['values.schema.json', Buffer.from(JSON.stringify(schema))],
  ]);
  const { issues, unknownKeys } = checkSchema(values, factsOfChart(files, defaults, {}).schema);
  return [...unknownKeys.map(formatPath), ...issues.map(({ rule, path }) => `${rule} ${formatPath(path)}`)];
}

test.each([
  '{{ .Values.a.b }}',
  '{{- if (.Values.a).b -}}x{{ end }}',
  '{{ if hasKey .Values.a "b" }}{{ end }}',
  '{{ index .Values "a" "b" }}',
  '{{ dig "a" "b" "none" .Values.AsMap }}',
  '{{ with .Values.a }}{{ if .b }}{{ end }}{{ end }}{{ .typo }}',
  '{{ $a := coalesce .Values.a .Values.old }}{{ $a.b | quote }}',
  '{{ range $each := tuple .Values.a .Values.other }}{{ $each.b }}{{ end }}',
  '{{ define "part" }}{{ if .b }}{{ end }}{{ end }}{{ include "part" .Values.a | quote }}',
  '{{ $.Values.a.b }}{{/* .Values.a.typo */}}{{ "see .Values.a.typo" }}',
  '{{ .Values.a.b }}{{ if hasKey .Values.a "typo" }}{{ fail "It was removed." }}{{ end }}',
])('a key that only a template names counts, and its neighbour does not: %s', (template) => {
  expect(faults(template, { a: {} }, { a: { b: 1, typo: 1 } })).toEqual(['a.typo']);
});

test.each([
  '{{ toYaml .Values.a }}',
  '{{ with .Values.a }}{{ toJson . }}{{ end }}',
  '{{ range $key, $value := .Values.a }}{{ $key }}{{ end }}',
  '{{ $a := .Values.a }}{{ omit $a "b" | toYaml }}',
  '{{ include "elsewhere" .Values.a }}',
])('a mapping that is passed on whole stays open: %s', (template) => {
  expect(faults(template, { a: { b: { c: 1 } } }, { a: { own: 1, b: { own: 1 } } })).toEqual([]);
});

test("types come from the chart's schema, else from its defaults", () => {
  const schema = { properties: { mode: { enum: ['a'] }, size: { type: ['null', 'integer'] } } };
  const values = { mode: 'b', size: '1', on: 'true', port: 80, name: 1 };
  expect(faults('', { on: true, port: '443', name: 'n' }, values, schema)).toEqual([
    'wrong-value mode',
    'wrong-type size',
    'wrong-type on',
    'wrong-type name',
  ]);
  expect(faults('', { on: true, port: '443', name: 'n' }, { on: 'true', port: 80, name: 1 }, null)).toEqual([
    'wrong-type on',
    'wrong-type name',
  ]);
});

test('a part of a pod that is copied is held to the keys of Kubernetes', () => {
  const values = { tolerations: [{ efect: 'NoSchedule' }], nodeSelector: { a: true } };
  const template = '{{ toYaml .Values.tolerations }}{{ with .Values.nodeSelector }}{{ toYaml . }}{{ end }}';
  expect(faults(template, { tolerations: [], nodeSelector: {} }, values, null)).toEqual([
    'tolerations[0].efect',
    'wrong-type nodeSelector.a',
  ]);
});

test('null is refused where a template would fail on it', () => {
  const template = '{{ .Values.a.b }}{{ if .Values.c }}{{ .Values.c.b }}{{ end }}';
  expect(faults(template, { a: { b: 1 }, c: { b: 1 } }, { a: null, c: null })).toEqual(['missing-key a']);
});
