import { ScriptedAgent } from '../../libs/testing/src/scripted-agent.js';

/** The agent `Alarms`. Each task is a subscription, which lasts until it is cancelled. */
export async function alarmAgent() {
  const tasks = new Set();
  const script = async (task) => {
    tasks.add(task);
    await task.untilCancelled();
    tasks.delete(task);
  };
  const start = (options) => ScriptedAgent.start({ name: 'Alarms', script, ...options });
  const agent = await start({});
  return {
    agent,
    url: agent.url,
    get live() {
      return tasks.size;
    },
    raise(...alarms) {
      for (const alarm of alarms) for (const task of tasks) task.artifact(alarm);
    },
    async restart(options = {}) {
      await this.agent.close();
      this.agent = await start({ port: Number(new URL(this.url).port), ...options });
    },
    close() {
      return this.agent.close();
    },
  };
}
