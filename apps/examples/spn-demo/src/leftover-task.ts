import { randomUUID } from 'node:crypto';
import { Agent, fetch } from 'undici';
import { A2atContent, A2atExtension, A2atMessages } from '../../../../libs/nest/src/public.js';
import type { City } from './demo-network.js';
import { DIAGNOSIS_TEMPLATE, LOGIN_PATH } from './vocabulary.js';

/** Plays a host that crashed in mid-negotiation, and returns the id of the task that it left waiting. */
export async function leaveTaskBehind({ url, account }: City, ca: string): Promise<string> {
  const dispatcher = new Agent({ connect: { ca } });
  const call = async <T>(method: string, path: string, body: object, headers = {}) => {
    const init = {
      method,
      dispatcher,
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json', ...headers },
    };
    const response = await fetch(url + path, init);
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
    return (await response.json()) as T;
  };
  try {
    const login = { userName: account.userName, value: account.password };
    const { accessSession } = await call<{ accessSession: string }>('PUT', LOGIN_PATH, login);
    const prompt = new A2atContent().renderPrompt(
      DIAGNOSIS_TEMPLATE,
      { line_name: 'SPN-2077' },
      { allowMissing: true },
    );
    const content = A2atMessages.from(prompt).withExtension(A2atExtension.negotiation);
    const message = { ...content, messageId: randomUUID(), role: 'ROLE_USER' };
    const headers = {
      authorization: `Bearer ${accessSession}`,
      'a2a-version': '1.0',
      'a2a-extensions': content.extensions.join(),
    };
    const { task } = await call<{ task: { id: string } }>('POST', '/a2a/json/message:send', { message }, headers);
    return task.id;
  } finally {
    await dispatcher.close();
  }
}
