import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { A2atExtension } from '../../libs/protocol/src/index.js';
import { answering, closeAfterTest, contentOf, NAME, startClient } from '../agents/spec-support/harness.js';

const { INTEROP_PYTHON: python, INTEROP_PYTHONPATH: PYTHONPATH } = process.env;
const title = "EngineClient against an agent that answers as OpenAN's Python samples do";

async function startSample(handler) {
  const script = fileURLToPath(new URL('python-sample-agent.py', import.meta.url));
  const env = { ...process.env, PYTHONPATH, PYTHONDONTWRITEBYTECODE: '1' };
  const child = spawn(python, [script, handler], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  closeAfterTest(() => child.kill('SIGKILL'));
  return String((await once(child.stdout, 'data'))[0]).trim();
}

(python ? describe : describe.skip)(python ? title : `${title} (needs INTEROP_PYTHON)`, () => {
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
