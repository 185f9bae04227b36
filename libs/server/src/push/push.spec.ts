import { copyFileSync } from 'node:fs';
import { PushNotificationNotSupportedError, RequestMalformedError } from '@a2a-js/sdk/errors';
import { eventually, until } from '../../../../test/spec-support/waiting.js';
import { TestCa } from '../../../testing/src/certificates.js';
import { servers, stateOf } from '../spec-support/harness.js';
import { asksOnce } from '../spec-support/lifecycle-behaviour.js';
import { addWebhook, PUSH_TO_LOOPBACK, webhooks } from '../spec-support/push-behaviour.js';
import { WebhookTargets } from './webhook-targets.js';

const serve = servers();
const webhook = webhooks();
const resolvingTo = (address) => async () => [{ address, family: address.includes(':') ? 6 : 4 }];

// Only the list's answers are asked for here: no socket is opened.
describe('the allow list', () => {
  it.each([
    [['hooks.example'], 'hooks.example', '203.0.113.9', true],
    [[' Hooks.Example. '], 'hooks.example.', '2001:db8::9', true],
    [['*.example'], 'a.b.example', '203.0.113.9', true],
    [['*.hooks.example'], 'otherhooks.example', '203.0.113.9', false],
    [['hooks.example'], 'other.example', '203.0.113.9', false],
    [['hooks.example'], 'hooks.example', '127.0.0.1', false],
    [['hooks.example'], 'hooks.example', '::1', false],
    [['hooks.example'], 'hooks.example', '::ffff:10.1.2.3', false],
    [['hooks.example'], 'hooks.example', 'fd00::9', false],
    [['10.1.0.0/16'], 'hooks.example', '10.1.2.3', true],
    [['10.1.0.0/16'], 'hooks.example', '10.2.2.3', false],
    [['10.1.0.0/16'], '10.1.2.3', '', true],
    [['[2001:db8::9]'], '[2001:db8::9]', '', true],
    [['hooks.example'], '203.0.113.9', '', false],
  ])('%j and %s at %s: %s', async (entries, host, address, isAllowed) => {
    const answer = new WebhookTargets(entries, resolvingTo(address)).addressesOf(host);
    if (isAllowed) expect(await answer).toHaveLength(1);
    else await expect(answer).rejects.toMatchObject({ code: 'push.target_refused' });
  });

  it.each([[['https://hooks.example']], [['hooks.example:443']], [['*']], [['10.0.0.0/33']]])(
    'is refused as %j',
    (entries) => expect(() => new WebhookTargets(entries)).toThrow(/allowed-targets/),
  );
});

describe('a webhook', () => {
  const sendTo = (agent, url) => agent.send('go', { taskPushNotificationConfig: { url } });

  it('is refused by default', async () => {
    const { url } = await webhook();
    const agent = await serve(asksOnce);
    await expect(sendTo(agent, url)).rejects.toThrow(PushNotificationNotSupportedError);
    await expect(addWebhook(agent, { taskId: 'any', url })).rejects.toThrow(PushNotificationNotSupportedError);
  });

  it('is refused, and makes no task, where it could not be used', async () => {
    const { url } = await webhook();
    const agent = await serve(asksOnce, PUSH_TO_LOOPBACK);
    for (const config of [
      { url: '' },
      { url: url.replace('http', 'ftp') },
      { url: url.replace('//', '//user:word@') },
      { url, token: 'two\r\nlines' },
    ]) {
      await expect(agent.send('go', { taskPushNotificationConfig: config })).rejects.toThrow(RequestMalformedError);
    }
    const elsewhere = await serve(asksOnce, {
      pushNotifications: { enabled: true, allowedTargets: ['hooks.example'] },
    });
    await expect(sendTo(elsewhere, url)).rejects.toThrow(/does not send push notifications to that host/);
    expect((await agent.list()).totalSize + (await elsewhere.list()).totalSize).toBe(0);
  });

  it('is reached by name, at the address that was checked', async () => {
    const hook = await webhook();
    const agent = await serve(() => undefined, { ...PUSH_TO_LOOPBACK, webhookLookup: resolvingTo('127.0.0.1') });
    await sendTo(agent, `http://hooks.example:${hook.port}/`);
    await eventually(() => expect(hook.gists()).toEqual(['task WORKING', 'COMPLETED']));
  });

  it('is not dialled once its name has moved to an address that is not allowed', async () => {
    const hook = await webhook();
    let address = '203.0.113.9';
    const agent = await serve(asksOnce, {
      pushNotifications: { enabled: true, allowedTargets: ['hooks.example'] },
      webhookLookup: () => resolvingTo(address)(),
    });
    const { id } = await agent.send();
    await addWebhook(agent, { taskId: id, url: `http://hooks.example:${hook.port}/` });
    address = '127.0.0.1';
    await agent.cancel(id);
    await eventually(() => expect(agent.logs).toEqual([expect.stringMatching(/^PUSH_FAILED .*no address that/)]));
    expect(hook.received).toEqual([]);
  });

  it('is verified against the given CA, and its name', async () => {
    const ca = await TestCa.create();
    try {
      const hook = await webhook(undefined, await ca.issue({ hosts: ['hooks.example'] }));
      const logsOf = async (host, caCertsPath?) => {
        const pushNotifications = { ...PUSH_TO_LOOPBACK.pushNotifications, caCertsPath, maxAttempts: 1 };
        const agent = await serve(() => undefined, { pushNotifications, webhookLookup: resolvingTo('127.0.0.1') });
        await sendTo(agent, `https://${host}:${hook.port}/`);
        await until(() => agent.logs.length + hook.received.length === 2);
        return agent.logs.join();
      };
      expect(await logsOf('hooks.example')).toMatch(/PUSH_FAILED .*certificate/);
      expect(await logsOf('other.example', ca.certPath)).toMatch(/PUSH_FAILED .*altnames/);
      expect(await logsOf('hooks.example', ca.certPath)).toBe('');
    } finally {
      ca.dispose();
    }
  });

  it('is verified against a CA file that has changed', async () => {
    const [old, ca] = [await TestCa.create(), await TestCa.create()];
    try {
      const hook = await webhook(undefined, await ca.issue());
      const pushNotifications = { ...PUSH_TO_LOOPBACK.pushNotifications, caCertsPath: old.certPath, maxAttempts: 1 };
      const agent = await serve(() => undefined, { pushNotifications });
      await sendTo(agent, `https://127.0.0.1:${hook.port}/`);
      await eventually(() => expect(agent.logs.join()).toMatch(/PUSH_FAILED .*certificate/));
      copyFileSync(ca.certPath, old.certPath);
      await eventually(async () => {
        await sendTo(agent, `https://127.0.0.1:${hook.port}/`);
        expect(hook.gists()).toContain('COMPLETED');
      });
    } finally {
      for (const each of [old, ca]) each.dispose();
    }
  });

  it('is tried again after a 503, and keeps the order', async () => {
    const hook = await webhook((response, count) => response.writeHead(count === 1 ? 503 : 204).end());
    await sendTo(await serve(() => undefined, PUSH_TO_LOOPBACK), hook.url);
    await eventually(() => expect(hook.gists()).toEqual(['task WORKING', 'task WORKING', 'COMPLETED']));
  });

  it('cannot redirect a delivery, and its path stays out of the log', async () => {
    const target = await webhook();
    const hook = await webhook((response) => response.writeHead(307, { location: target.url }).end());
    const agent = await serve(() => undefined, PUSH_TO_LOOPBACK);
    await sendTo(agent, `${hook.url}/s3cr3t`);
    await agent.server.close();
    expect([hook.received.length, target.received]).toEqual([2, []]);
    expect(agent.logs).toEqual(Array(2).fill(expect.stringMatching(/^PUSH_FAILED (?!.*s3cr3t).*307/)));
  });

  it('holds up no task by not answering', async () => {
    const hook = await webhook(() => undefined);
    const pushNotifications = { ...PUSH_TO_LOOPBACK.pushNotifications, timeoutSeconds: 0.05, maxAttempts: 1 };
    const agent = await serve(() => undefined, { pushNotifications });
    expect(stateOf(await sendTo(agent, hook.url))).toBe('COMPLETED');
    await eventually(() => expect(agent.logs).toEqual(Array(2).fill(expect.stringContaining('Timed out'))));
  });
});
