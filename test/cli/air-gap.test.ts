import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startRegistry } from '../support/chart-servers.ts';
import { AGENT_TEMPLATE, guardedRepositoryWith, writeChartFolder } from '../support/charts.ts';
import { cnistrap, cnistrapJson } from '../support/cnistrap.ts';
import { clientEnvironment, folderWith, helmMajors, helmPath, suiteFolder, tempFolder } from '../support/index.ts';
import { objectsIn } from '../support/manifests.ts';

const home = suiteFolder();
const envOf = (helm = 4) => clientEnvironment(home, helm, '/dev/null');
const run = (args, more = {}, helm = 4) => cnistrapJson(args, { env: { ...envOf(helm), ...more } });
const imagesOf = async (...args) => (await run(['images', ...args])).report.images.map(({ image }) => image);
const ownChart = (files) => writeChartFolder(tempFolder(), 'own', { 'templates/agent.yaml': AGENT_TEMPLATE, ...files });
const MIRROR = 'registry.example:5000/mirror';

describe('B8: images', () => {
  test("--registry moves every image, the operator's and the probes' included", async () => {
    const more = [
      '--set-json',
      'installation.certificateManagement={"signerName":"a.example/b"}',
      '--set',
      'installation.calicoNetwork.windowsDataplane=HNS,installation.serviceCIDRs={10.96.0.0/12},kubernetesServiceEndpoint.host=192.0.2.1',
      '--set-file',
      `installation.certificateManagement.caCert=${await certificate()}.b64`,
    ];
    const [before, after] = [await imagesOf(...more), await imagesOf(...more, '--registry', MIRROR)];
    expect(before.join()).toMatch(
      /tigera\/operator.*calico\/node:.*key-cert-provisioner.*node-windows.*cni-windows.*busybox/,
    );
    expect(after).toEqual(
      before.map((image) => `${MIRROR}/${image.replace('quay.io/', '').replace('busybox', 'library/busybox')}`),
    );
  });

  test('prints one a line, and warns of a half-moved set', async () => {
    const { stdout, stderr } = await cnistrap(['images', '--set', 'installation.registry=registry.example/'], {
      env: envOf(),
    });
    expect(stdout).toMatch(/^(\S+\n)+$/);
    expect(stderr).toMatch(/images-half-moved.*but not quay.io\/tigera\/operator/);
  });

  test('an ImageSet pins what the operator pulls', async () => {
    const digest = `sha256:${'a'.repeat(64)}`;
    const set = {
      apiVersion: 'operator.tigera.io/v1',
      kind: 'ImageSet',
      metadata: { name: 'calico-v3.32.1' },
      spec: { images: [{ image: 'calico/node', digest }] },
    };
    const file = join(folderWith({ 'set.json': JSON.stringify(set) }), 'set.json');
    expect(await imagesOf('--apply', file)).toContain(`quay.io/calico/node@${digest}`);
  });

  test("moves the usual shapes of a chart's image values, and names an image that no value holds", async () => {
    const containers = [
      '{{ .Values.a.repository }}:1',
      '{{ .Values.b.registry }}/{{ .Values.b.repository }}',
      '{{ .Values.initImage }}',
      'fixed.example/d:1',
    ];
    const chart = ownChart({
      'values.yaml': 'a: {repository: ghcr.io/own/a}\nb: {registry: docker.io, repository: own/b}\ninitImage: alpine:3',
      'templates/agent.yaml': AGENT_TEMPLATE.replace(
        '      volumes:',
        `${containers.map((image, index) => `        - {name: c${index}, image: "${image}"}\n`).join('')}      volumes:`,
      ),
    });
    const { report } = await run(['images', '--chart', chart, '--registry', `${MIRROR}/`]);
    expect(report.images.map(({ image }) => image).slice(1, 4)).toEqual([
      `${MIRROR}/own/a:1`,
      `${MIRROR}/own/b`,
      `${MIRROR}/library/alpine:3`,
    ]);
    expect(report.findings).toMatchObject([
      { rule: 'images-half-moved', message: expect.stringContaining('fixed.example/d:1') },
    ]);
  });
});

async function certificate() {
  const file = join(tempFolder(), 'server');
  const flags = [
    '-subj',
    '/CN=test',
    '-addext',
    'subjectAltName=IP:127.0.0.1',
    '-keyout',
    `${file}.key`,
    '-out',
    `${file}.crt`,
  ];
  await execa('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', ...flags]);
  await execa('openssl', ['base64', '-A', '-in', `${file}.crt`, '-out', `${file}.b64`]);
  return file;
}

describe.each(helmMajors)('B9: private chart sources under Helm %i', (helm) => {
  test('a login and a CA', async () => {
    const wanted = `Basic ${Buffer.from('me:hunter2 hunter2').toString('base64')}`;
    const plain = await guardedRepositoryWith(({ headers }) => headers.authorization === wanted, ownChart());
    const file = await certificate();
    const server = createServer(
      { key: readFileSync(`${file}.key`), cert: readFileSync(`${file}.crt`) },
      async ({ url, headers }, response) => {
        const answer = await fetch(plain + url, { headers: { authorization: headers.authorization ?? '' } });
        response.writeHead(answer.status).end(Buffer.from(await answer.arrayBuffer()));
      },
    );
    await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
    onTestFinished(() => void server.close());
    const source = ['images', '--chart', 'own', '--repo', `https://127.0.0.1:${server.address().port}`];
    const trusted = [...source, '--ca-file', `${file}.crt`];
    const hintOf = async (args, more) => (await run(args, more, helm)).report.findings[0].hint;
    expect(await hintOf(source)).toContain('--ca-file');
    expect(await hintOf(trusted)).toContain('wants a login');
    expect(await hintOf([...trusted, '--username=me'], { CNISTRAP_PASSWORD: 'wrong' })).toContain('refuses this login');
    const { report, stderr } = await run(
      [...trusted, '--username=me', '--verbose'],
      { CNISTRAP_PASSWORD: 'hunter2 hunter2' },
      helm,
    );
    expect([report.ok, stderr.includes('helm pull'), stderr.includes('hunter2')]).toEqual([true, true, false]);
  });

  test('a registry as --repo, and a digest', async () => {
    const folder = tempFolder();
    const registry = await startRegistry(folder);
    onTestFinished(() => void registry.stop());
    const repo = `oci://${registry.address}/charts`;
    await execa(helmPath(4), ['package', ownChart(), '-d', folder], { env: envOf() });
    const { all } = await execa(helmPath(4), ['push', join(folder, 'own-1.0.0.tgz'), repo, '--plain-http'], {
      env: envOf(),
      all: true,
    });
    const [digest] = /sha256:\w+/.exec(all);
    expect((await run(['images', '--chart', 'own', '--repo', repo], {}, helm)).report.ok).toBe(true);
    const { objects } = (await run(['export', 'flux', '--chart', `${repo}/own@${digest}`], {}, helm)).report;
    expect(objects).toMatchObject([
      { kind: 'OCIRepository', spec: { url: `${repo}/own`, ref: { digest } } },
      { kind: 'HelmRelease', spec: { chartRef: { kind: 'OCIRepository', name: 'own' } } },
    ]);
  });
});

test('B10: a post-renderer can open /dev/stdin and /dev/stdout', async () => {
  const renderer = ['--post-renderer', "sh -c 'sed s/busybox:1/other:2/ /dev/stdin >/dev/stdout'"];
  expect(await imagesOf('--chart', ownChart(), ...renderer)).toContain('lab.test/other:2');
});

describe('exports', () => {
  test('B11: Talos refuses a namespace that the host cannot label, and a bare export says what it assumes', async () => {
    const talos = ['--profile', 'calico-talos', '--chart', 'bundled', '--repo', 'oci://registry.example/charts'];
    for (const host of [['capi'], ['flux', '--kubeconfig-secret', 'edge']])
      expect((await run(['export', ...host, ...talos])).report.findings).toContainEqual(
        expect.objectContaining({ rule: 'pod-security', severity: 'error' }),
      );
    expect((await run(['export', 'flux'])).report.findings.map(({ rule }) => rule)).toContain('export-default-plugin');
  });

  test('the Job carries the settings, and refuses a secret', async () => {
    const flags = [
      'export',
      'job',
      '--chart',
      ownChart(),
      '--api-server',
      '192.0.2.1:6443',
      '--job-image',
      'registry.example/job:1',
    ];
    const { stdout } = await cnistrap([...flags, '--set', 'note=kept', '--waive', 'no-pod-range=on purpose'], {
      env: envOf(),
    });
    const [, , secret, job] = objectsIn(stdout);
    const file = (name) => Buffer.from(secret.data[name], 'base64').toString();
    expect(JSON.parse(file('cnistrap.yaml'))).toMatchObject({
      chart: '/job/chart.tgz',
      waive: ['no-pod-range=on purpose'],
    });
    expect([file('values.yaml'), file('kubeconfig')]).toEqual([
      expect.stringContaining('kept'),
      expect.stringContaining('https://192.0.2.1:6443'),
    ]);
    expect(job.spec.template.spec).toMatchObject({
      hostNetwork: true,
      containers: [{ image: 'registry.example/job:1' }],
    });
    expect((await run([...flags, '--set', 'password=hunter2hunter2'])).report).toMatchObject({
      ok: false,
      objects: [],
    });
  });
});
