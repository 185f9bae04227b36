/** The names that OpenAN's guides and Spring starter use, by our key. A dotted one is a Spring property. */
const OPENAN_NAMES: Readonly<Record<string, readonly string[]>> = {
  'agents.credentialsPath': ['a2a.credentials-path'],
  'agents.credentialEncryptionKey': ['A2AT_CRED_KEY'],
  'agents.sslVerify': ['a2a.ssl-verify'],
  'agents.notificationAckTimeoutSeconds': ['a2a.notification-ack-timeout-seconds'],
  'taskCleanup.enabled': ['a2a.task-cleanup-enabled'],
  'taskCleanup.failFast': ['a2a.task-cleanup-fail-fast'],
  'taskCleanup.pageSize': ['a2a.task-cleanup-page-size'],
  'taskCleanup.maxTasks': ['a2a.task-cleanup-max-tasks'],
  'protocolLog.includeBody': ['WORKFLOW_ENGINE_PROTOCOL_INCLUDE_BODY'],
  'protocolLog.maxBodyChars': ['WORKFLOW_ENGINE_PROTOCOL_MAX_BODY_CHARS'],
  'orchestration.url': ['ORCH_URL', 'a2a.orch-url'],
  'orchestration.username': ['ORCH_USERNAME', 'a2a.orch-username'],
  'orchestration.password': ['ORCH_PASSWORD', 'a2a.orch-password'],
  'orchestration.apiToken': ['ORCH_API_TOKEN', 'a2a.orch-api-token'],
  'orchestration.verifyServer': ['ORCH_VERIFY_SERVER', 'a2a.orch-verify-server'],
  'orchestration.caCertsPath': ['ORCH_CA_CERTS_PATH', 'a2a.orch-ca-certs-path'],
  'orchestration.reporting.source': ['OPENAN_EXECUTION_SOURCE'],
  'orchestration.reporting.token': ['OPENAN_EXECUTION_TOKEN'],
  'orchestration.reporting.eventsUrl': ['OPENAN_CENTER_EVENTS_URL'],
  'registry.apiToken': ['REGISTRY_API_TOKEN'],
  'workflow.localEnabled': ['a2a.local-workflow-enabled'],
  'content.envPath': ['a2a.a2at-env-path'],
};

/** Keys of the Spring starter that size its thread pool and blocking waits. Node has neither. */
export const JVM_ONLY_KEYS = [
  'server.agentTimeoutSeconds',
  'server.consumptionTimeoutSeconds',
  'server.reconciliationTimeoutSeconds',
  'server.executorCoreSize',
  'server.executorMaxSize',
  'server.executorQueueCapacity',
  'server.executorKeepAliveSeconds',
];

/** `server.pathPrefix` as YAML spells it: `a2at.server.path-prefix`. */
export function yamlName(key: string): string {
  return `a2at.${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** The variables that set a key. The first one that is set wins. */
export function envNames(key: string): string[] {
  // The content guide's names are ours without the section: A2AT_LLM_MODEL for content.llm.model.
  const contentGuideName = key.startsWith('content.') ? [yamlName(key.slice('content.'.length))] : [];
  const names = [yamlName(key), ...contentGuideName, ...(OPENAN_NAMES[key] ?? [])];
  return names.map((name) => name.toUpperCase().replace(/[.-]/g, '_'));
}

export function springNames(key: string): string[] {
  return OPENAN_NAMES[key]?.filter((name) => name.includes('.')) ?? [];
}

/** What is left of a name once letter case and separators no longer count. */
export function relaxed(name: string): string {
  return name.toLowerCase().replace(/[-_.\s]/g, '');
}
