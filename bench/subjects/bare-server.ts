// The ceiling: node:http reads the message and writes a task of the same form, with no checks and no store.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { COMPLETED, PREFIX } from './script.js';

export async function listen(): Promise<string> {
  const server = createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => {
      const { message } = JSON.parse(Buffer.concat(chunks).toString()) as { message: { parts: unknown[] } };
      const task = {
        id: randomUUID(),
        contextId: randomUUID(),
        status: { state: COMPLETED, timestamp: new Date().toISOString() },
        artifacts: [{ artifactId: randomUUID(), parts: message.parts }],
        history: [message],
      };
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ task }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}${PREFIX}`;
}
