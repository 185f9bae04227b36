import { randomUUID } from 'node:crypto';
import { SendMessageRequest } from '@a2a-js/sdk';
import type { A2ARequestHandler, ServerCallContext } from '@a2a-js/sdk/server';

const AT_ONCE = 200;

/** Makes echo tasks through a server's own request handler. Over HTTP, 100,000 would take a minute. */
export async function fillStore(handler: A2ARequestHandler, context: ServerCallContext, count: number): Promise<void> {
  const send = (index: number) => {
    const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: `hello ${index}` }] };
    return handler.sendMessage(SendMessageRequest.fromJSON({ message }), context);
  };
  for (let done = 0; done < count; done += AT_ONCE) {
    await Promise.all(Array.from({ length: Math.min(AT_ONCE, count - done) }, (_, index) => send(done + index)));
  }
}
