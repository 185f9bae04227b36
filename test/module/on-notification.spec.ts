import { Injectable, Scope } from '@nestjs/common';
import { Subject } from 'rxjs';
import { A2aAgent, A2atExtension, A2atHealthIndicator, OnNotification } from '../../libs/nest/src/public.js';
import { alarmAgent } from '../spec-support/alarm-agent.js';
import { boot, featureModule } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { until } from '../spec-support/waiting.js';

async function watching(method, options = {}, cardUrl = undefined) {
  const source = await closing(alarmAgent());
  const events = [];
  @Injectable()
  class Watch {
    topic = 'Link faults';

    @OnNotification({ agent: 'Alarms', content: ({ topic }) => topic, ...options })
    onAlarm(event) {
      events.push(event);
      return method?.(event);
    }
  }
  const booted = await boot({ agents: { cards: [cardUrl ?? source.url] } }, { imports: [featureModule(Watch)] });
  const health = () => booted.app.get(A2atHealthIndicator).isHealthy().a2at.subscriptions['Watch.onAlarm:Alarms'];
  await until(() => health().state === 'subscribed');
  const given = () => events.map(({ text, attempt }) => `${text}${attempt}`);
  const logged = (tag) => booted.lines.filter((line) => line.startsWith(tag));
  return { ...booted, source, events, health, given, logged };
}

describe('@OnNotification in memory', () => {
  it('gives the events in order, without the acknowledgement, and cancels its task at the end', async () => {
    const { app, source, events } = await watching();
    source.raise('a', { port: 7 });
    await until(() => events.length === 2);
    expect(events).toMatchObject([
      { agent: 'Alarms', text: 'a', data: [], attempt: 1 },
      { text: '', data: [{ port: 7 }], artifacts: [{ parts: [{ data: { port: 7 } }] }] },
    ]);
    expect(source.agent.messages[0].content.metadata[A2atExtension.notification]).toBe('Link faults');
    await app.close();
    expect(source.live).toBe(0);
  });

  it('gives an event again, under its id, until the method returns, and lets others pass', async () => {
    const { source, events, given, health } = await watching(
      ({ text, attempt, signal }) => {
        if (text === 'a' && attempt === 1) throw new Error('Not yet');
        if (text === 'a' && attempt === 2) return new Promise(() => signal);
      },
      { timeoutSeconds: 0.05 },
    );
    source.raise('a', 'b');
    await until(() => events.length === 4 && health().backlog === 0);
    expect(given().filter((each) => each !== 'b1')).toEqual(['a1', 'a2', 'a3']);
    expect(new Set(events.map(({ id }) => id)).size).toBe(2);
  });

  it('subscribes again after a cut, a restart of the agent and a refusal', async () => {
    const { source, given } = await watching();
    source.agent.dropConnections();
    await until(() => source.agent.tasks.length === 2);
    expect(source.live).toBe(1);
    let refusals = 1;
    await source.restart({
      intercept: ({ operation }) => (/^Send/.test(operation) && refusals-- > 0 ? { status: 403 } : undefined),
    });
    await until(() => source.live === 1);
    source.raise('a');
    await until(() => given().length > 0);
    expect([given(), refusals]).toEqual([['a1'], -1]);
  }, 30_000);

  it("takes only the alarms of this package's own agent, and not the words with which it fails or closes", async () => {
    let alarms;
    @A2aAgent({ card: { name: 'Alarms', description: 'Raises alarms', version: '1.0.0' } })
    class Alarms {
      handle() {}
      handleSubscription() {
        return (alarms = new Subject());
      }
    }
    const own = await boot({}, { providers: [Alarms] });
    const { given, logged } = await watching(undefined, {}, own.url);
    alarms.next('a');
    alarms.error(new Error('Broken'));
    await until(() => logged('NOTIFICATION_SUBSCRIBED').length === 2);
    alarms.next('b');
    await until(() => given().includes('b1'));
    await own.app.close();
    await until(() => logged('NOTIFICATION_LOST').length > 1);
    expect([given(), logged('NOTIFICATION_FAILED subscription').length]).toEqual([['a1', 'b1'], 2]);
  }, 30_000);

  const always = () => Promise.reject(new Error('Broken'));

  it.each([{ maxBacklog: 2 }, { maxBacklogBytes: 2500 }])('drops and reports what passes %j', async (limit) => {
    const { app, source, health, logged } = await watching(always, limit);
    source.raise(...'abcde'.split('').map((letter) => letter.repeat(900)));
    await until(() => health().dropped === 3 && health().failing === 2);
    expect(health().backlog).toBe(2);
    expect(logged('NOTIFICATION_DROPPED')[0]).toContain('reason=backlog_full');
    expect(logged('NOTIFICATION_METHOD_FAILED')[0]).toContain('error=Broken');
    await app.close();
    expect(logged('NOTIFICATION_DROPPED').at(-1)).toContain('reason=shutdown total=5');
  });

  it('gives up an event at its greatest age', async () => {
    const { source, health, logged } = await watching(always, { maxAgeSeconds: 0.3 });
    source.raise('a');
    await until(() => health().dropped === 1);
    expect([health().backlog, logged('NOTIFICATION_DROPPED')]).toEqual([0, [expect.stringContaining('too_old')]]);
  });

  it.each([
    [{ agent: '' }, Scope.DEFAULT, 'agent must be'],
    [{ content: undefined }, Scope.DEFAULT, 'content must be'],
    [{ maxBacklg: 1 }, Scope.DEFAULT, 'did you mean maxBacklog?'],
    [{ name: 'other' }, Scope.DEFAULT, 'another subscription is called "other"'],
    [{}, Scope.REQUEST, 'must be a singleton'],
  ])('stops the boot for %j (%#)', async (options, scope, cause) => {
    @Injectable({ scope })
    class Wrong {
      @OnNotification({ agent: 'Alarms', content: 'x', name: 'other' })
      @OnNotification({ agent: 'Alarms', content: 'x', ...options })
      onAlarm() {}
    }
    await expect(boot({}, { providers: [Wrong] })).rejects.toThrow(cause);
  });
});
