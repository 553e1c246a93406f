// Bundles the executables and the library entry into dist/.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { profileModules } from './embed-profiles.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const BUNDLED_CHARTS = ['calico'];

function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(
    paths.sort().map((path) => [path.replaceAll('\\', '/'), readFileSync(join(folder, path), 'utf8')]),
  );
}

const modules = {
  'cnistrap:version': { toolVersion: JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).version },
  'cnistrap:charts': {
    bundledCharts: Object.fromEntries(BUNDLED_CHARTS.map((name) => [name, filesIn(join(root, 'charts', name))])),
  },
  ...(await profileModules(root)),
};

const embed = {
  name: 'embed',
  setup(bundler) {
    bundler.onResolve({ filter: /^cnistrap:/ }, ({ path }) => ({ path, namespace: 'embedded' }));
    bundler.onLoad({ filter: /./, namespace: 'embedded' }, ({ path }) => ({
      contents: JSON.stringify(modules[path]),
      loader: 'json',
    }));
  },
};

// The generated data has one entry a line. A run needs few of them, so each is parsed when it is asked for.
const LAZY_ENTRIES = `(text) => {
  const [parsed, at] = [new Map(), (key) => (typeof key === 'string' ? text.indexOf('\\n"' + key + '": ') : -1)];
  const read = (key) => JSON.parse(text.slice(at(key) + key.length + 5, text.indexOf('\\n', at(key) + 1)).replace(/,$/, ''));
  let keys;
  return new Proxy({}, {
    get: (_, key) => parsed.get(key) ?? (at(key) < 0 ? undefined : parsed.set(key, read(key)).get(key)),
    ownKeys: () => (keys ??= Array.from(text.matchAll(/^"([^"]+)": /gm), (match) => match[1])),
    getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
  });
}`;
const lazyData = {
  name: 'lazy-data',
  setup(bundler) {
    bundler.onLoad({ filter: /plugins.[\w-]+.data.\w+\.json$/ }, ({ path }) => {
      const entries = `(${LAZY_ENTRIES})(${JSON.stringify(readFileSync(path, 'utf8').replaceAll('\r', ''))})`;
      return {
        contents: `export default ${path.endsWith('schemas.json') ? `{ definitions: ${entries} }` : entries}`,
        loader: 'js',
      };
    });
  },
};

// The Kubernetes client's kubeconfig code imports its 700 generated API modules, none of which is used.
const dropGeneratedApi = {
  name: 'drop-generated-api',
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
      const file = join(resolveDir, path);
      return /client-node.dist.gen./.test(file) ? { path: file, sideEffects: false } : undefined;
    });
  },
};

const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  // Its ES modules can be trimmed and merged, which its CommonJS build cannot.
  alias: { yaml: './node_modules/yaml/browser/index.js' },
  plugins: [embed, lazyData, dropGeneratedApi],
  logLevel: 'warning',
};

rmSync(join(root, 'dist'), { recursive: true, force: true });
const [{ metafile }] = await Promise.all([
  build({
    ...common,
    metafile: true,
    entryPoints: { cnistrap: 'src/cli/main.ts', index: 'src/index.ts' },
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    splitting: true,
    minifyWhitespace: true,
    minifySyntax: true,
    format: 'esm',
    // Bundled CommonJS libraries still load Node's own modules with require.
    banner: {
      js: "import{createRequire as __requireFrom}from'node:module';const require=__requireFrom(import.meta.url);",
    },
  }),
  build({
    ...common,
    entryPoints: ['src/cli/post-render/launcher.ts'],
    outfile: 'dist/cnistrap-post-render.js',
    format: 'esm',
  }),
  // One function, which the launcher calls with its `require`.
  build({
    ...common,
    entryPoints: ['src/cli/post-render/main.ts'],
    outfile: 'dist/renderer.js',
    format: 'cjs',
    minifyWhitespace: true,
    minifySyntax: true,
    supported: { 'dynamic-import': false },
    banner: { js: '(function(require){' },
    footer: { js: '})' },
  }),
]);
for (const name of ['cnistrap', 'cnistrap-post-render']) chmodSync(join(root, `dist/${name}.js`), 0o755);

// The libraries are bundled and not installed, so their licences have to travel in the package.
const libraries = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const notices = [...libraries].sort().map((folder) => {
  const read = (file) => readFileSync(join(root, folder, file), 'utf8');
  const { name, version, license } = JSON.parse(read('package.json'));
  const texts = readdirSync(join(root, folder))
    .filter((file) => /^(licen[cs]e|notice)/i.test(file))
    .map(read);
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
});
writeFileSync(join(root, 'dist/THIRD-PARTY-LICENSES.txt'), notices.join(`\n${'-'.repeat(80)}\n`));

// With no environment and in dist/, so that none of the builder's own settings reaches the run.
execFileSync(process.execPath, [join(root, 'scripts/warm-renderer.mjs')], {
  cwd: join(root, 'dist'),
  env: {},
  input: readFileSync(join(root, 'scripts/warm-renderer.yaml')),
});
