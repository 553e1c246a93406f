import { atLeast } from '../../common/versions.ts';
import { each, type Keys, listOf, mapOf } from '../../profiles/shapes/build.ts';

const BOOLEANS = `allowIPIPPacketsFromWorkloads allowVXLANPacketsFromWorkloads bpfConnectTimeLoadBalancingEnabled
  bpfDisableUnprivileged bpfEnabled bpfHostConntrackBypass bpfKubeProxyIptablesCleanupEnabled
  bpfPolicyDebugEnabled debugDisableLogDropping disableConntrackInvalidCheck endpointReportingEnabled
  genericXDPEnabled healthEnabled ipipEnabled ipv6Support prometheusGoMetricsEnabled prometheusMetricsEnabled
  prometheusProcessMetricsEnabled prometheusWireGuardMetricsEnabled removeExternalRoutes routeSyncDisabled
  sidecarAccelerationEnabled usageReportingEnabled useInternalDataplaneDriver vxlanEnabled wireguardEnabled
  wireguardEnabledV6 wireguardHostEncryptionEnabled xdpEnabled`;
const TEXTS = `awsSrcDstCheck bpfCTLBLogFilter bpfConnectTimeLoadBalancing bpfDataIfacePattern bpfDisableGROForIfaces
  bpfEnforceRPF bpfExternalServiceMode bpfHostNetworkedNATWithoutCTLB bpfKubeProxyMinSyncPeriod bpfL3IfacePattern
  bpfLogLevel bpfRedirectToPeer chainInsertMode dataplaneDriver dataplaneWatchdogTimeout debugHost
  debugMemoryProfilePath debugSimulateCalcGraphHangAfter debugSimulateDataplaneApplyDelay
  debugSimulateDataplaneHangAfter defaultEndpointToHostAction deviceRouteSourceAddress
  deviceRouteSourceAddressIPv6 endpointReportingDelay endpointStatusPathPrefix featureDetectOverride featureGates
  floatingIPs healthHost interfaceExclude interfacePrefix interfaceRefreshInterval ipForwarding
  ipsetsRefreshInterval iptablesBackend iptablesFilterAllowAction iptablesFilterDenyAction
  iptablesLockProbeInterval iptablesMangleAllowAction iptablesNATOutgoingInterfaceFilter
  iptablesPostWriteCheckInterval iptablesRefreshInterval logDebugFilenameRegex logFilePath logPrefix
  logSeverityFile logSeverityScreen logSeveritySys metadataAddr mtuIfacePattern natOutgoingAddress netlinkTimeout
  nftablesFilterAllowAction nftablesFilterDenyAction nftablesMangleAllowAction nftablesMode
  nftablesRefreshInterval openstackRegion policySyncPathPrefix prometheusMetricsHost reportingInterval
  reportingTTL routeRefreshInterval routeSource serviceLoopPrevention usageReportingInitialDelay
  usageReportingInterval windowsManageFirewallRules wireguardInterfaceName wireguardInterfaceNameV6
  wireguardKeepAlive workloadSourceSpoofing xdpRefreshInterval`;
const LISTS = `bpfDSROptoutCIDRs bpfExcludeCIDRsFromNAT bpfForceTrackPacketsFromIfaces externalNodesList
  failsafeInboundHostPorts failsafeOutboundHostPorts healthTimeoutOverrides kubeNodePortRanges routeTableRanges`;
const INTEGERS = `bpfExtToServiceConnmark bpfMapSizeConntrack bpfMapSizeIPSets bpfMapSizeIfState bpfMapSizeNATAffinity
  bpfMapSizeNATBackend bpfMapSizeNATFrontend bpfMapSizeRoute debugPort deviceRouteProtocol goGCThreshold
  goMaxProcs goMemoryLimitMB healthPort ipipMTU iptablesMarkMask maxIpsetSize metadataPort nftablesMarkMask
  prometheusMetricsPort vxlanMTU vxlanMTUV6 vxlanPort vxlanVNI wireguardListeningPort wireguardListeningPortV6
  wireguardMTU wireguardMTUV6 wireguardRoutingRulePriority`;
const MAPPINGS = `bpfLogFilters routeTableRange`;
const AMOUNTS = `bpfPSNATPorts natPortRange`;

/** The keys of a FelixConfiguration's spec, and their types. Their values are left to its CRD. */
export function felixKeys(version: string): Keys {
  const since = (first: string): boolean => atLeast(version, first);
  return {
    ...each(BOOLEANS, 'boolean'),
    ...each(TEXTS, 'text'),
    ...each(LISTS, listOf('any')),
    ...each(INTEGERS, 'integer'),
    ...each(MAPPINGS, mapOf('any')),
    ...each(AMOUNTS, 'amount'),
    bpfKubeProxyEndpointSlicesEnabled: !since('3.32') && 'boolean',
    iptablesLockFilePath: !since('3.32') && 'text',
    iptablesLockTimeout: !since('3.32') && 'text',
    wireguardThreadingEnabled: since('3.29.1') && 'boolean',
    bpfConntrackLogLevel: since('3.30') && 'text',
    bpfConntrackMode: since('3.30') && 'text',
    bpfConntrackTimeouts: since('3.30') && mapOf('any'),
    bpfExportBufferSizeMB: since('3.30') && 'integer',
    bpfMapSizeConntrackCleanupQueue: since('3.30') && 'integer',
    bpfMapSizeConntrackScaling: since('3.30') && 'text',
    bpfMapSizePerCpuConntrack: since('3.30') && 'integer',
    bpfProfiling: since('3.30') && 'text',
    flowLogsCollectorDebugTrace: since('3.30') && 'boolean',
    flowLogsFlushInterval: since('3.30') && 'text',
    flowLogsGoldmaneServer: since('3.30') && 'text',
    flowLogsPolicyEvaluationMode: since('3.30') && 'text',
    flowLogsLocalReporter: since('3.30.1') && 'text',
    bpfKubeProxyHealtzPort: since('3.30.4') && !since('3.30.5') && 'integer',
    cgroupV2Path: since('3.30.4') && 'text',
    bpfKubeProxyHealthzPort: since('3.30.5') && 'integer',
    logActionRateLimit: ((since('3.30.6') && !since('3.31')) || since('3.31.4')) && 'text',
    logActionRateLimitBurst: ((since('3.30.6') && !since('3.31')) || since('3.31.4')) && 'integer',
    bpfAttachType: since('3.31') && 'text',
    bpfJITHardening: since('3.31') && 'text',
    natOutgoingExclusions: since('3.31') && 'text',
    programClusterRoutes: since('3.31') && 'text',
    requireMTUFile: since('3.31') && 'boolean',
    bpfMaglevMaxEndpointsPerService: since('3.32') && 'integer',
    bpfMaglevMaxServices: since('3.32') && 'integer',
    ipv4ElevatedRoutePriority: since('3.32') && 'integer',
    ipv4NormalRoutePriority: since('3.32') && 'integer',
    ipv6ElevatedRoutePriority: since('3.32') && 'integer',
    ipv6NormalRoutePriority: since('3.32') && 'integer',
    istioAmbientMode: since('3.32') && 'text',
    istioDSCPMark: since('3.32') && 'amount',
    liveMigrationRouteConvergenceTime: since('3.32') && 'text',
    nodeSelector: since('3.32') && 'text',
    prometheusMetricsCAFile: since('3.32') && 'text',
    prometheusMetricsCertFile: since('3.32') && 'text',
    prometheusMetricsClientAuth: since('3.32') && 'text',
    prometheusMetricsKeyFile: since('3.32') && 'text',
  };
}
