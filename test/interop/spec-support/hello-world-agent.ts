import { freePort } from '../../../apps/rigs/local-servers/src/programs.js';
import { copyOfPeer, PEER_TIMEOUT } from './peers.js';

export const GREETING = 'Hello World! Nice to meet you!';

/** Runs the Python SDK's sample agent for a suite. Its tasks take a second, and its gRPC is plain text. */
export function helloWorldAgent() {
  const agent = { url: '' };
  let peer;
  beforeAll(async () => {
    peer = await copyOfPeer('a2a-python');
    const ports = [await freePort(), await freePort(), await freePort()];
    const flags = ['--port', '--grpc-port', '--compat-grpc-port'].map((flag, index) => `${flag}=${ports[index]}`);
    await peer.start(['samples/hello_world_agent.py', '--host=127.0.0.1', ...flags], { ports });
    agent.url = `http://127.0.0.1:${ports[0]}`;
  }, PEER_TIMEOUT);
  afterAll(() => peer?.close());
  return agent;
}
