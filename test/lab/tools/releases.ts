/** One file that a program's makers publish for Linux. */
export interface Release {
  url: string;
  /** The file's SHA-256, or the address of the makers' checksum file. */
  checksum: { sha256: string } | { listedAt: string };
  /** The program's path inside a `.tar.gz`. Absent when the file is the program. */
  member?: string;
}

const arch = process.arch === 'arm64' ? 'arm64' : 'amd64';

// Helm's are from its release notes, and the others from Kubespray's list of checksums.
const digests = {
  helm3: {
    amd64: 'a7f81ce08007091b86d8bd696eb4d86b8d0f2e1b9f6c714be62f82f96a594496',
    arm64: '440cf7add0aee27ebc93fada965523c1dc2e0ab340d4348da2215737fc0d76ad',
  },
  helm4: {
    amd64: '97dbeb971be4ac4b27e3839976d9564c0fb35c6f3b1da89dd1e292d236af4096',
    arm64: '1f8de130dfbd04de64978e7b852a7a547be1404956a366608276d2520b678670',
  },
  kubectl: {
    amd64: 'ab60ca5f0fd60c1eb81b52909e67060e3ba0bd27e55a8ac147cbc2172ff14212',
    arm64: '46913a7aa0327f6cc2e1cc2775d53c4a2af5e52f7fd8dacbfbfd098e757f19e9',
  },
  kubelet: {
    amd64: '0e759f40bbc717c05227ae3994b77786f58f59ffa0137a34958c6b26fa5bcbbd',
    arm64: '765b740e3ad9c590852652a2623424ec60e2dddce2c6280d7f042f56c8c98619',
  },
  etcd: {
    amd64: 'adddda4b06718e68671ffabff2f8cee48488ba61ad82900e639d108f2148501c',
    arm64: '95bf6918623a097c0385b96f139d90248614485e781ec9bee4768dbb6c79c53f',
  },
  runc: {
    amd64: '0774f49d1b1eebb5849e644db5e4dc6f2b06cee05f13b3d17d5d6ba62d6f2ebc',
    arm64: '12c612e2ebe6ca198de676ce75ed557e79fe6109032209bb8e25166c967fe170',
  },
  containerd: {
    amd64: '5b038fb22ab5dbb1ce57dd3d8f102460cd8619ff2afc78870837b06e8c4e840a',
    arm64: '3f03ea60c7dacddf890be3ab18f7ef859d9d104b19627f52038d7984361912bc',
  },
  cniPlugins: {
    amd64: 'b8e811578fb66023f90d2e238d80cec3bdfca4b44049af74c374d4fae0f9c090',
    arm64: '01e0e22acc7f7004e4588c1fe1871cc86d7ab562cd858e1761c4641d89ebfaa4',
  },
};

function pinned(name: keyof typeof digests, url: string, member?: string): Release {
  return { url, checksum: { sha256: digests[name][arch] }, member };
}

/** `list` is the makers' checksum file, beside the download. */
function listed(url: string, list: string, member?: string): Release {
  return { url, checksum: { listedAt: new URL(list, url).href }, member };
}

const github = (repository: string, path: string): string =>
  `https://github.com/${repository}/releases/download/${path}`;
const helm = (version: string): string => `https://get.helm.sh/helm-v${version}-linux-${arch}.tar.gz`;

function kubernetes(program: string): Release {
  const url = `https://dl.k8s.io/release/v1.34.3/bin/linux/${arch}/${program}`;
  return program === 'kubectl' || program === 'kubelet' ? pinned(program, url) : listed(url, `${program}.sha256`);
}

const etcd = `etcd-v3.5.21-linux-${arch}`;
const coredns = `coredns_1.12.1_linux_${arch}.tgz`;
const registry = `registry_2.8.3_linux_${arch}.tar.gz`;

export const releases = {
  kubernetes,
  helm3: pinned('helm3', helm('3.19.0'), `linux-${arch}/helm`),
  helm4: pinned('helm4', helm('4.2.0'), `linux-${arch}/helm`),
  etcd: pinned('etcd', github('etcd-io/etcd', `v3.5.21/${etcd}.tar.gz`), `${etcd}/etcd`),
  coredns: listed(github('coredns/coredns', `v1.12.1/${coredns}`), `${coredns}.sha256`, 'coredns'),
  runc: pinned('runc', github('opencontainers/runc', `v1.2.6/runc.${arch}`)),
  containerd: pinned(
    'containerd',
    github('containerd/containerd', `v1.7.27/containerd-1.7.27-linux-${arch}.tar.gz`),
    'bin/containerd',
  ),
  cniPlugins: pinned(
    'cniPlugins',
    github('containernetworking/plugins', `v1.6.2/cni-plugins-linux-${arch}-v1.6.2.tgz`),
    'host-local',
  ),
  kustomize: listed(
    github('kubernetes-sigs/kustomize', `kustomize%2Fv5.8.1/kustomize_v5.8.1_linux_${arch}.tar.gz`),
    'checksums.txt',
    'kustomize',
  ),
  helmfile: listed(
    github('helmfile/helmfile', `v1.5.2/helmfile_1.5.2_linux_${arch}.tar.gz`),
    'helmfile_1.5.2_checksums.txt',
    'helmfile',
  ),
  registry: listed(github('distribution/distribution', `v2.8.3/${registry}`), `${registry}.sha256`, 'registry'),
};
