import { randomUUID } from 'node:crypto';
import { SendMessageRequest } from '@a2a-js/sdk';
import type { A2ARequestHandler, ServerCallContext } from '@a2a-js/sdk/server';

/** Makes echo tasks through a server's own request handler. Over HTTP, 100,000 would take a minute. */
export async function fillStore(handler: A2ARequestHandler, context: ServerCallContext, count: number): Promise<void> {
  for (let index = 0; index < count; index++) {
    const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: `hello ${index}` }] };
    await handler.sendMessage(SendMessageRequest.fromJSON({ message }), context);
  }
}
