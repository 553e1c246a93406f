// Moves a chart's images to another registry, through its values. An image keeps its path and loses its host.
import type { Context } from '../checks/context.ts';
import { textAt } from '../common/data.ts';
import { hostOfImage, inRegistry, isIn } from '../common/images.ts';
import { valuesWith } from '../common/paths.ts';
import { someOf } from '../common/text.ts';
import { leavesOf } from '../manifests/merge-patch.ts';
import type { Problem, Values } from '../model/index.ts';
import { mergeInto, overDefaults } from '../values/layers.ts';
import { imagesOfRelease } from './audit/plan.ts';

const IMAGE_KEY = /^(repository|image|override)$|Image$/;
const IMAGE = /^[\w.-]+(:\d+)?(\/[\w.-]+)*(:[\w.-]+)?(@sha256:[\da-f]+)?$/;
const PUBLIC = /^((docker|quay|ghcr|(\w+\.)?gcr|registry\.k8s)\.io|public\.ecr\.aws|mcr\.microsoft\.com)$/;

/** `earlier` is the registry that `given` may hold already. */
export function registryValues(defaults: Values, given: Values, registry: string, earlier?: string): Values {
  const values = overDefaults(defaults, given);
  const moved: Values = {};
  for (const { path, value } of leavesOf(values)) {
    const parent = path.slice(0, -1);
    const isOverride = path.at(-1) === 'override';
    if (!IMAGE_KEY.test(String(path.at(-1))) || typeof value !== 'string' || !IMAGE.test(value)) continue;
    if (isOverride && !/image$/i.test(String(parent.at(-1)))) continue;
    const original = earlier && isIn(value, earlier) ? value.slice(earlier.length + 1) : value;
    const hasOwnKey = !isOverride && textAt(values, ...parent, 'registry') && !hostOfImage(original, '');
    if (hasOwnKey)
      mergeInto(moved, valuesWith([...parent, 'registry'], original.includes('/') ? registry : `${registry}/library`));
    else mergeInto(moved, valuesWith(path, inRegistry(original, registry)));
  }
  return moved;
}

/** Nodes that can reach only a team's registry need every image there. */
export function halfMoved(context: Context): Problem[] {
  const { registry, given } = context.rendered.values;
  const images = imagesOfRelease(context.rendered).map(({ image }) => image);
  const text = JSON.stringify(given);
  const own =
    registry ?? images.map((each) => hostOfImage(each)).find((host) => !PUBLIC.test(host) && text.includes(host));
  const left = images.filter((image) => (registry ? !isIn(image, registry) : PUBLIC.test(hostOfImage(image))));
  if (!own || left.length === 0) return [];
  return [
    {
      rule: 'images-half-moved',
      message: `The values move images to ${own}, but not ${someOf(left, 6)}.`,
      hint: registry
        ? "No value was found that names those. Set them in the chart's values, or with a --post-renderer."
        : '--registry moves them all, and `cnistrap images` lists them.',
    },
  ];
}
