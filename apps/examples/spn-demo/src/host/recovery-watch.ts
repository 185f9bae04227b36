import { Injectable, Logger, type OnApplicationBootstrap } from '@nestjs/common';
import { ReplaySubject } from 'rxjs';
import { A2atContent, A2atMessages, EngineClient, type ReceivedMessage } from '../../../../../libs/nest/src/public.js';
import { AUTHORIZATION_TEMPLATE, RECOVERY_ACTION, RECOVERY_TEMPLATE, type Recovery } from '../vocabulary.js';
import { Inventory } from './inventory.js';

/** Before any workflow runs, lets each city recover lines by itself, and subscribes to hear when it does. */
@Injectable()
export class RecoveryWatch implements OnApplicationBootstrap {
  readonly recoveries = new ReplaySubject<Recovery>(1);
  private readonly logger = new Logger('host');

  constructor(
    private readonly agents: EngineClient,
    private readonly content: A2atContent,
    private readonly inventory: Inventory,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    for (const agent of this.inventory.agents) {
      // A diagnosis needs neither, so a city that refuses does not stop the host.
      await this.prepare(agent).catch((error: Error) =>
        this.logger.warn(`${agent} will not recover lines: ${error.message}`),
      );
    }
  }

  private async prepare(agent: string): Promise<void> {
    const policy = this.content.renderPrompt(AUTHORIZATION_TEMPLATE, {
      authorization_policy_operation_type: 'add authorization policy',
      network_operation_authorization_policy_list: RECOVERY_ACTION,
    });
    const answer = await this.agents.sendAuthorization(agent, A2atMessages.from(policy));
    if (!answer.success) throw new Error(answer.error);

    const topic = this.content.renderPrompt(RECOVERY_TEMPLATE, {
      notification_data_format: 'JSON with city, line and action',
    });
    await this.agents.openNotification(agent, A2atMessages.from(topic), (_subscription, received) =>
      this.hear(received),
    ).acknowledgement;
    this.logger.log(`${agent}: "${answer.text}"; subscribed to its recoveries`);
  }

  private hear({ artifacts }: ReceivedMessage): void {
    for (const { data } of artifacts.flatMap(({ parts }) => parts)) {
      if (data === undefined) continue;
      const recovery = data as unknown as Recovery;
      this.logger.log(`Notification from ${recovery.city}: ${recovery.line} recovered (${recovery.action})`);
      this.recoveries.next(recovery);
    }
  }
}
