import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { labCgroups } from '../lab/cgroups.ts';
import { canRunRealNodes, type Lab, type RunningPod, startLab } from '../lab/index.ts';
import { scriptCommand } from '../lab/supervisor.ts';
import { eventually, needsFullRun, needsRealNodes } from '../support/index.ts';

function processesWhere(matches) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && matches(`/proc/${pid}`);
    } catch {
      return false;
    }
  });
}

/** The lab's namespaces have no names, so they and their mounts end with the last process in them. */
function tracesOf(folder) {
  const name = basename(folder);
  const mentions = (file) => readFileSync(file, 'utf8').includes(name);
  const belongs = (proc) =>
    mentions(`${proc}/cgroup`) || mentions(`${proc}/cmdline`) || readlinkSync(`${proc}/cwd`).includes(name);
  return [
    ...processesWhere(belongs).map((pid) => `process ${pid}`),
    ...labCgroups(name),
    ...(mentions('/proc/self/mounts') ? ['a mount'] : []),
    ...(existsSync(folder) ? [folder] : []),
  ];
}

describe.runIf(needsRealNodes() && needsFullRun())('a lab with real nodes', () => {
  let lab: Lab;
  let pod: RunningPod;
  const whoAmI = (server) => `cd /var/run/secrets/kubernetes.io/serviceaccount
    curl -sS -m 10 --cacert ca.crt -H "Authorization: Bearer $(cat token)" https://${server}/api/v1/nodes`;

  beforeAll(async () => {
    lab = await startLab({ nodes: 1, kubeProxy: true });
    pod = await lab.startPod('host', 'n1', { spec: { hostNetwork: true } });
  });
  afterAll(() => lab?.stop());

  it('has kubelets that are NotReady for want of a CNI plugin', async () => {
    const { conditions } = (await lab.get('node', 'n1')).status;
    expect(conditions.find(({ type }) => type === 'Ready').message).toContain('NetworkPluginNotReady');
  });

  it('serves logs, and lets pods reach the API server by address, by name and through kube-proxy', async () => {
    await eventually(async () => expect(await lab.kubectl('logs', 'host')).toBe('started'));
    const { host, hostName, port, serviceIp } = lab.apiAddress;
    for (const server of [`${host}:${port}`, `${hostName}:${port}`, serviceIp]) {
      const answer = await eventually(() => lab.exec(pod, 'sh', '-c', whoAmI(server)));
      expect(answer).toContain('system:serviceaccount:default:default');
    }
  });

  it("keeps a node's files and links off the machine", async () => {
    const file = `/etc/cni/net.d/${basename(lab.folder)}`;
    await lab.onNode('n1', 'touch', [file]);
    expect(existsSync(file)).toBe(false);
    expect(await lab.onNode('n1', 'ls', ['/sys/class/net'])).toBe('eth0\nlo');
  });

  it('turns a node Ready and NotReady again', async () => {
    await lab.setNodeReady('n1');
    expect(await lab.ping(await lab.startPod('plain', 'n1'), pod)).toBe(true);
    await lab.resetNetwork();
    expect(await lab.readyNodes()).toEqual([]);
  });

  it('leaves nothing behind', async () => {
    expect(tracesOf(lab.folder).length).toBeGreaterThan(10);
    await lab.stop();
    expect(tracesOf(lab.folder)).toEqual([]);
  });
});

describe.runIf(process.platform === 'linux' && needsFullRun())('a lab whose owner ends abruptly', () => {
  it.concurrent.for(['SIGINT', 'SIGKILL'])('leaves nothing behind after %s', async (signal, { expect }) => {
    const [node, ...args] = scriptCommand('hold.ts', '1');
    const owner = execa(node, args, { detached: true, reject: false });
    const { value: folder } = await owner.iterable().next();
    try {
      expect(tracesOf(folder).length).toBeGreaterThan(canRunRealNodes ? 10 : 5);
    } finally {
      // To the whole process group, as a terminal sends Ctrl-C.
      process.kill(-owner.pid, signal);
    }
    await eventually(() => expect(tracesOf(folder)).toEqual([]));
  });
});
