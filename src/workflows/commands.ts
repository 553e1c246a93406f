// Each command that changes a cluster, as its two lists.

import type { Change, Request } from '../change/change.ts';
import { changesRelease, hasWrites } from '../change/writes.ts';
import { drift } from '../checks/drift.ts';
import { modelledWrites, objectQuotas, refusedWrites, servedKinds } from '../checks/guards/admission.ts';
import { managedElsewhere, ownerToPlan } from '../checks/guards/controllers.ts';
import { fittingCrds } from '../checks/guards/crds.ts';
import { dependencies } from '../checks/guards/dependencies.ts';
import {
  deletedEdits,
  droppedRenderer,
  droppedValues,
  editedObjects,
  lostRecord,
  manualEdits,
  sharedEdits,
} from '../checks/guards/forgotten.ts';
import {
  collisions,
  impossibleRename,
  othersObjects,
  pluginChange,
  secondHistory,
  secondRelease,
  selectorChanges,
  takesCompanion,
  takesNetwork,
} from '../checks/guards/identity.ts';
import { migrationOpen } from '../checks/guards/migration.ts';
import { barsNetwork, inCompanionsNamespace, ownsSharedNamespace } from '../checks/guards/namespaces.ts';
import { lackingRights, rightsToPlan } from '../checks/guards/rights.ts';
import { canaryFits, changeLeftOpen, restartsAtOnce } from '../checks/guards/staging.ts';
import { lostVersions, networkState, unreadState } from '../checks/guards/state.ts';
import { otherRenameBegun, renameBegun, unfinishedRelease } from '../checks/guards/unfinished.ts';
import { versionMove } from '../checks/guards/versions.ts';
import { blindSpotsOfChart } from '../release/blind-spots.ts';
import { clusterSuits, companionStarts, networkStarts } from '../release/checks.ts';
import { checkBesideNetwork } from '../release/companion.ts';
import { halfMoved } from '../release/images.ts';
import { checkDataPath } from '../release/network.ts';
import type { Check } from './prepare/check.ts';
import { appliedObjects, crdSchemas, decisive, objectRules, onlyIf, predictedRules } from './prepare/check.ts';
import { idleValues } from './prepare/idle-values.ts';
import type { Preparation } from './prepare/prepare.ts';
import { existing, findAdoptable, findCompanion, findNetwork, findRevision } from './prepare/read.ts';
import { operatorPaused, operatorStuck, removalManagedElsewhere, removalOfRenamed } from './prepare/removal.ts';
import { backOutOfDeletion } from './steps/back-out.ts';
import { measureNeeds, pullImages, testBefore } from './steps/before.ts';
import { removeLeftovers } from './steps/clean.ts';
import { applyCrds } from './steps/crds.ts';
import { closeFence, openFence, placeFence } from './steps/fence.ts';
import { deployRelease, repairRevision, restoreGuard } from './steps/helm.ts';
import { dropHold, holdAgents, openUndoPoint } from './steps/hold.ts';
import { prepareNamespace } from './steps/namespace.ts';
import { applyEarlyObjects, applyLateObjects } from './steps/objects.ts';
import { dropPrecaution, takePrecaution } from './steps/precaution.ts';
import { proveTraffic } from './steps/prove.ts';
import { closeRecord, dropOwnRecord, openRecord } from './steps/record.ts';
import {
  deleteCrds,
  deleteRecord,
  deleteResources,
  noteUninstall,
  removePolicies,
  removeRelease,
} from './steps/remove.ts';
import { findUnreached, restartStale } from './steps/restart.ts';
import { shareObjects } from './steps/shared.ts';
import { openNewWay, proveChange, proveResumed, rollAgents, watchTraffic } from './steps/stage.ts';
import type { ChangeStep } from './steps/step.ts';
import { syncObjects } from './steps/sync.ts';
import { takeOver } from './steps/take-over.ts';
import { awaitCompanion, awaitNetwork } from './steps/wait.ts';

export interface Command extends Preparation {
  steps: ChangeStep[];
  /** Where a change has not ended, the command is that change's undo. */
  takesBack?: boolean;
  /** What is said before the first write, in place of the profile, the chart and the values. */
  announce?(change: Change): string[];
}

const OF_ANY_CHART: Check[] = [
  crdSchemas,
  objectRules,
  appliedObjects,
  halfMoved,
  blindSpotsOfChart,
  clusterSuits,
  servedKinds,
  objectQuotas,
  modelledWrites,
];
const OF_A_NETWORK: Check[] = [
  ...OF_ANY_CHART,
  predictedRules,
  networkStarts,
  checkDataPath,
  restartsAtOnce,
  idleValues,
];

const MAY_WRITE = decisive(lackingRights);
export const OF_THE_CLUSTER: Check[] = [
  onlyIf(({ state }) => state.live.isRead),
  drift,
  MAY_WRITE,
  managedElsewhere,
  fittingCrds,
  decisive(secondHistory),
];

const NO_MIGRATION: Check = (change) => {
  const findings = migrationOpen(change);
  return { findings, isLast: findings.some(({ severity }) => severity === 'error') };
};

/** With the wrong release in view, every other comparison would only add noise. */
const SAME_NETWORK = [
  ...[takesCompanion, pluginChange, inCompanionsNamespace].map(decisive),
  changeLeftOpen,
  canaryFits,
];
const SAME_RELEASE = [secondRelease, collisions, renameBegun].map(decisive);

const OF_THE_WRITES: Check[] = [
  unfinishedRelease,
  lostRecord,
  onlyIf(hasWrites),
  unreadState,
  networkState,
  dependencies,
  lostVersions,
  editedObjects,
  selectorChanges,
  refusedWrites,
  onlyIf(changesRelease),
  versionMove,
  droppedRenderer,
  manualEdits,
  deletedEdits,
  sharedEdits,
];

const MAKE_ROOM = [repairRevision, prepareNamespace];
const DEPLOY = [applyCrds, applyEarlyObjects, deployRelease, restoreGuard, syncObjects];
const BEFORE = [testBefore, measureNeeds, pullImages, openUndoPoint];
const DEPLOY_NETWORK = [
  backOutOfDeletion,
  openRecord,
  placeFence,
  holdAgents,
  dropHold,
  proveResumed,
  takePrecaution,
  openNewWay,
  watchTraffic,
  openFence,
  shareObjects,
  ...DEPLOY,
  closeFence,
  restartStale,
  rollAgents,
  awaitNetwork,
  findUnreached,
  proveChange,
  proveTraffic,
  dropPrecaution,
  closeRecord,
  applyLateObjects,
];

export const INSTALL: Command = {
  find: findNetwork,
  checks: [
    NO_MIGRATION,
    ...OF_A_NETWORK,
    ...OF_THE_CLUSTER,
    ...SAME_NETWORK,
    ...SAME_RELEASE,
    ...OF_THE_WRITES,
    droppedValues,
  ],
  steps: [...BEFORE, ...MAKE_ROOM, ...DEPLOY_NETWORK],
};

const UPGRADE: Command = { ...INSTALL, find: existing(findNetwork) };

/** A change to the release that a migration makes itself. */
export const MIGRATING_UPGRADE: Command = {
  ...UPGRADE,
  checks: UPGRADE.checks.filter((check) => check !== NO_MIGRATION),
  announce: () => [],
};

/** A plugin is deployed beside the running one, with its agent on no node. `find` has to look past the other. */
export const INSTALL_BESIDE: Omit<Command, 'find'> = {
  checks: MIGRATING_UPGRADE.checks,
  steps: [...MAKE_ROOM, backOutOfDeletion, openRecord, placeFence, shareObjects, ...DEPLOY],
};

const ROLLBACK: Command = {
  find: findRevision,
  takesBack: true,
  implies: { reuseValues: true },
  checks: [NO_MIGRATION, ...OF_A_NETWORK, ...OF_THE_CLUSTER, ...SAME_NETWORK, ...SAME_RELEASE, ...OF_THE_WRITES],
  steps: INSTALL.steps,
};

const ADOPT: Command = {
  find: findAdoptable,
  implies: { reuseValues: true },
  checks: [
    NO_MIGRATION,
    ...OF_A_NETWORK,
    ...OF_THE_CLUSTER,
    ...SAME_NETWORK,
    ...[impossibleRename, othersObjects, otherRenameBegun].map(decisive),
    ...OF_THE_WRITES,
    droppedValues,
  ],
  steps: [...BEFORE, ...MAKE_ROOM, takeOver, ...DEPLOY_NETWORK],
};

const INSTALL_COMPANION: Command = {
  find: findCompanion,
  checks: [
    ...OF_ANY_CHART,
    companionStarts,
    checkBesideNetwork,
    ...OF_THE_CLUSTER,
    ...[takesNetwork, pluginChange, ownsSharedNamespace].map(decisive),
    ...SAME_RELEASE,
    barsNetwork,
    ...OF_THE_WRITES,
    droppedValues,
  ],
  steps: [...MAKE_ROOM, backOutOfDeletion, ...DEPLOY, dropOwnRecord, awaitCompanion, applyLateObjects],
};

const UPGRADE_COMPANION: Command = { ...INSTALL_COMPANION, find: existing(findCompanion) };

export const UNINSTALL = {
  checks: [removalOfRenamed, removalManagedElsewhere, operatorPaused, operatorStuck],
  steps: [noteUninstall, removePolicies, deleteResources, removeRelease, removeLeftovers, deleteCrds, deleteRecord],
};

export function commandFor({ mode, companion }: Pick<Request, 'mode' | 'companion'>): Command {
  if (companion) return mode === 'install' ? INSTALL_COMPANION : UPGRADE_COMPANION;
  return { install: INSTALL, upgrade: UPGRADE, rollback: ROLLBACK, adopt: ADOPT }[mode];
}

/** The same command, for a run that writes nothing and so needs no right to. */
export function dryRunOf(request: Request): Command {
  const command = commandFor(request);
  const forPlans = new Map<Check, Check>([
    [MAY_WRITE, rightsToPlan],
    [managedElsewhere, ownerToPlan],
  ]);
  return { ...command, checks: command.checks.map((check) => forPlans.get(check) ?? check) };
}
