import { ReplicaProcess, type Keep } from '../../../rigs/local-servers/src/index.js';
import { say } from '../../spn-demo/src/console-story.js';
import type { HostNews, HostSettings } from './news.js';

/** Replicas of the host. The first on which every city is measuring is killed. */
export class HostReplicas {
  killedAt: number | undefined;
  /** By agent, the task that the killed replica began. */
  private readonly begun = new Map<string, string | undefined>();

  constructor(
    private readonly settings: HostSettings,
    private readonly cityCount: number,
    private readonly keep: Keep,
  ) {}

  /** Resolves with the replica's URL. */
  async start(name: string): Promise<string> {
    const replica: ReplicaProcess<HostNews> = new ReplicaProcess({
      main: new URL('replica', import.meta.url),
      settings: this.settings,
      onLog: (_level, line) => say(name, line),
      onNews: (news) => this.hear(name, replica, news),
    });
    const url = await this.keep(replica).ready;
    say('demo', `${name} is process ${replica.pid}, at ${url}`);
    return url;
  }

  private hear(name: string, replica: ReplicaProcess<HostNews>, news: HostNews): void {
    const { killedAt, begun } = this;
    if (news.kind === 'executing') {
      const after = killedAt && `, ${((performance.now() - killedAt) / 1000).toFixed(1)} s after the kill`;
      say(name, after ? `Takes over run ${news.executionId}${after}` : `Starts run ${news.executionId}`);
    } else if (news.kind === 'answered') {
      const which = begun.get(news.agent) === news.remoteTaskId ? 'the same task' : 'another task';
      say(name, `${news.agent} answers on ${which}, ${news.remoteTaskId}`);
    } else if (killedAt === undefined) {
      say(name, `${news.agent} is measuring, on task ${news.remoteTaskId}`);
      if (begun.set(news.agent, news.remoteTaskId).size < this.cityCount) return;
      this.killedAt = performance.now();
      void replica.kill();
      say('demo', `SIGKILL to ${name}, in mid-workflow`);
    }
  }
}
