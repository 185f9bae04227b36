import { fileURLToPath } from 'node:url';
import { A2atExtension } from '../../libs/protocol/src/index.js';
import { answering, contentOf, NAME, startClient } from '../agents/spec-support/harness.js';
import { closeAfterTest } from '../spec-support/closing.js';
import { describeWithPeers, startPython } from './spec-support/peers.js';

async function startSample(handler) {
  const script = fileURLToPath(new URL('python-sample-agent.py', import.meta.url));
  const program = startPython([script, handler]);
  closeAfterTest(() => program.close());
  return (await program.printed(/^(http:\S+)\n/m))[1];
}

describeWithPeers("EngineClient against an agent that answers as OpenAN's Python samples do", () => {
  it.each(['DefaultRequestHandler', 'LegacyRequestHandler'])('authorizes and negotiates, on %s', async (handler) => {
    const { client } = startClient({ cards: [await startSample(handler)] });
    const content = contentOf(A2atExtension.task).withExtension(A2atExtension.negotiation);

    expect((await client.sendAuthorization(NAME, contentOf(A2atExtension.authorization))).success).toBe(true);
    expect(await client.sendTask(NAME, content, { onNegotiation: answering('ACCEPT', 'P7') })).toMatchObject({
      success: true,
      outputs: ['诊断 P7'],
    });
  });
});
