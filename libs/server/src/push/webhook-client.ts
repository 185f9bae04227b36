import { isIP } from 'node:net';
import type { TaskPushNotificationConfig } from '@a2a-js/sdk';
import { Agent, buildConnector, request } from 'undici';
import { ClientTls, TlsPolicy } from '../../../net/src/index.js';
import { Backoff, withAbortScope, type A2atLogger, type ProxyOptions } from '../../../platform/src/index.js';
import { A2atError, causesOf } from '../../../protocol/src/index.js';
import type { ServerSettings } from '../server-settings.js';
import { isLegacyWebhook } from './legacy-webhook.js';
import type { WebhookTargets } from './webhook-targets.js';

const PAUSES = { firstMs: 250, maxMs: 60_000, maxRetryAfterMs: 60_000 };
/** @limit The connections to one webhook origin. Further updates wait their turn. */
const MAX_CONNECTIONS_PER_ORIGIN = 64;

/** Posts to webhooks on the allow list. It follows no redirect. */
export class WebhookClient {
  private readonly dispatcher: Agent;

  constructor(
    private readonly targets: WebhookTargets,
    private readonly settings: ServerSettings['pushNotifications'],
    logger: A2atLogger,
    proxy: ProxyOptions | undefined,
  ) {
    const { caCertsPath } = settings;
    const tls = new ClientTls(
      caCertsPath ? TlsPolicy.trustedCa(caCertsPath) : TlsPolicy.strict(),
      logger,
      'webhooks',
      proxy,
    );
    // The connector is built for each connection, so that it uses the CAs as they are after a rotation.
    const direct: buildConnector.connector = (target, done) =>
      buildConnector({ lookup: targets.lookup, secureContext: tls.secureContext() })(target, done);
    // A proxy is given the checked addresses, since it might resolve the name to others.
    const checked = async (host: string) => (await targets.addressesOf(host)).map(({ address }) => address);
    const connect = tls.proxy?.connector(direct, checked) ?? direct;
    this.dispatcher = new Agent({ connections: MAX_CONNECTIONS_PER_ORIGIN, connect });
  }

  /** Tries again after a failure that may pass, for as long as `isWanted` holds. Rejects with the last failure. */
  async deliver(
    config: TaskPushNotificationConfig,
    body: string,
    signal: AbortSignal,
    isWanted: () => Promise<boolean>,
  ): Promise<void> {
    const backoff = new Backoff(PAUSES);
    for (let attempt = 1; ; attempt++) {
      try {
        const scope = { parents: [signal], timeoutMs: this.settings.timeoutSeconds * 1000 };
        return await withAbortScope(scope, (attemptSignal) => this.post(config, body, attemptSignal));
      } catch (error) {
        if (attempt >= this.settings.maxAttempts || isFinal(error)) throw error;
        await backoff.wait(signal, error);
      }
      if (!(await isWanted())) return;
    }
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private async post(config: TaskPushNotificationConfig, body: string, signal: AbortSignal): Promise<void> {
    const url = new URL(config.url);
    // A literal address is checked here, since a socket calls no lookup for it and the config may be older than the
    // allow list.
    if (url.hostname.startsWith('[') || isIP(url.hostname)) await this.targets.addressesOf(url.hostname);
    const type = isLegacyWebhook(config) ? 'application/json' : 'application/a2a+json';
    const headers = { 'content-type': type, ...credentialHeaders(config) };
    const response = await request(url, { dispatcher: this.dispatcher, method: 'POST', headers, body, signal });
    await response.body.dump();
    const { statusCode } = response;
    if (statusCode < 300) return;
    const mayPass = statusCode >= 500 || statusCode === 408 || statusCode === 429;
    throw new A2atError(mayPass ? 'push.unavailable' : 'push.rejected', `The webhook answered ${statusCode}`, {
      details: { retryAfter: response.headers['retry-after'] ?? null },
    });
  }
}

function credentialHeaders({ token, authentication }: TaskPushNotificationConfig): Record<string, string> {
  const { scheme, credentials } = authentication ?? {};
  return {
    ...(token && { 'x-a2a-notification-token': token }),
    ...(scheme && credentials && { authorization: `${scheme} ${credentials}` }),
  };
}

function isFinal(error: unknown): boolean {
  return causesOf(error).some((link) => A2atError.is(link) && /^push\.(rejected|target_refused)$/.test(link.code));
}
