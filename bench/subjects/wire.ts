import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { request, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { createParser } from 'eventsource-parser';
import type { WireArtifact, WireTask } from './script.js';

export interface WireEvent {
  readonly task?: WireTask;
  readonly statusUpdate?: Pick<WireTask, 'status'>;
  readonly artifactUpdate?: { readonly artifact: WireArtifact; readonly append?: boolean };
}

export const HEADERS = { 'content-type': 'application/json', 'a2a-version': '1.0' };

/** Each has an id of its own, so that no server can answer from memory. */
export function messageBody(text: string, configuration?: object, taskId?: string): string {
  const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }], taskId };
  return JSON.stringify({ message, configuration });
}

/** A data part with the text, for a skill. */
export function dataBody(text: string, skillId: string): string {
  const parts = [{ data: { text, count: 3, kind: 'line' } }];
  return JSON.stringify({ message: { messageId: randomUUID(), role: 'ROLE_USER', parts, metadata: { skillId } } });
}

/** A POST, or without a body a GET. The answer is left unread. */
export async function open(url: string, body?: string): Promise<IncomingMessage> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const method = body === undefined ? 'GET' : 'POST';
    request(url, { method, headers: HEADERS }, resolve).on('error', reject).end(body);
  });
  assert.equal(response.statusCode, 200, `${url} answered ${response.statusCode}`);
  return response;
}

export async function fetchJson<T>(url: string, body?: string): Promise<T> {
  return (await json(await open(url, body))) as T;
}

export async function readEvents(response: IncomingMessage, take: (event: WireEvent) => void): Promise<void> {
  const parser = createParser({ onEvent: ({ data }) => take(JSON.parse(data) as WireEvent) });
  for await (const text of response.setEncoding('utf8')) parser.feed(text as string);
}
