function component(type, { name, version, license }) {
  const purl = `pkg:npm/${name.replace('@', '%40')}@${version}`;
  return { type, name, version, purl, ...(license && { licenses: [{ expression: license }] }) };
}

/** CycloneDX. The libraries are bundled, so an audit tool would otherwise see no dependency. */
export function billOfMaterials(product, libraries) {
  const components = libraries.map((library) => component('library', library));
  const metadata = { component: component('application', product) };
  return `${JSON.stringify({ bomFormat: 'CycloneDX', specVersion: '1.5', version: 1, metadata, components }, null, 2)}\n`;
}
