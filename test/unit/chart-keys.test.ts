import { expect, test } from 'vitest';
import { checkSchema } from '../../src/checks/schemas/check.ts';
import { factsOfChart } from '../../src/checks/schemas/derive.ts';
import { formatPath } from '../../src/common/paths.ts';

function faults(template, defaults, values, schema = {}, alwaysRendered = []) {
  const files = new Map([
    ['templates/a.yaml', Buffer.from(template)],
    ['values.schema.json', Buffer.from(JSON.stringify(schema))],
  ]);
  const { issues, unknownKeys } = checkSchema(values, factsOfChart(files, defaults, {}, alwaysRendered).schema);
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

test('so it is further down, and inside the condition of a template that is always rendered', () => {
  const template = '{{ if .Values.on }}{{ .Values.a.b.c }}{{ end }}{{ if .Values.on }}{{ .Values.d.e }}{{ end }}';
  const given = [template, { on: true, a: { b: { c: 1 } }, d: { e: 1 } }, { a: { b: null }, d: null }, null];
  expect(faults(...given)).toEqual([]);
  expect(faults(...given, ['templates/a.yaml'])).toEqual(['missing-key a.b']);
});

test("a list's entries and a choice beside null are held to the chart's schema", () => {
  const properties = {
    names: { type: 'array', items: { anyOf: [{ type: 'string' }] } },
    any: { type: 'array', items: { anyOf: [{ type: 'string' }, { properties: {} }] } },
    level: { oneOf: [{ type: 'null' }, { enum: ['low'] }] },
  };
  const values = { names: [1], any: [1], level: 'high' };
  expect(faults('', {}, values, { properties })).toEqual(['wrong-type names[0]', 'wrong-value level']);
});
