import { readdirSync, rmSync } from 'node:fs';
import { freePort } from '../../../apps/rigs/local-servers/src/programs.js';
import { copyOfPeer, modelVariables, peerPath } from './peers.js';

export const engineLibraries = () => [peerPath('a2a-t-sdk-python-1.0.0/src'), peerPath('workflow-engine-python')];

/** A copy of one of OpenAN's orchestration centers, set up on a free port and not yet started. */
export async function copyOfCenter(name, registryUrl) {
  const peer = await copyOfPeer(name);
  const port = await freePort();
  peer.configure('etc/conf/server.conf', { ip: '127.0.0.1', port, agent_registry_url: registryUrl });
  peer.configure('.env', { A2AT_LANGUAGE: 'zh-CN', ...modelVariables(peer.model) });
  // Only the import of PDFs uses it.
  peer.write('fitz.py', '');
  const url = `http://127.0.0.1:${port}`;
  const options = { libraries: engineLibraries() };
  return Object.assign(peer, {
    url,
    startCenter: () => peer.start(['-m', 'orchestrate.start'], { ...options, ports: [port] }),
    startAgents: (ports) => peer.start(['-m', 'samples.start_agents_server'], { ...options, ports }),
    /** The events of one of its streams, to the end. */
    async events(path) {
      const response = await fetch(url + path);
      const text = await response.text();
      if (!response.ok) throw new Error(`${path} gave ${response.status}: ${text}`);
      return [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
    },
    async newestRecord() {
      const read = async (path) => (await (await fetch(`${url}/api/v1/executions${path}`)).json()).data;
      const records = (await read('')).toSorted((a, b) => a.started_at.localeCompare(b.started_at));
      return read(`/${records.at(-1).execution_id}`);
    },
  });
}

/** Moves the August center's sample agents to free ports, and returns those. Its two own hosts are left out. */
export async function moveSampleAgents(center) {
  for (const host of ['transport_workbench_agent', 'live_streaming_agent']) {
    rmSync(center.path(`samples/agentcard/${host}.json`));
  }
  const cards = readdirSync(center.path('samples/agentcard')).map((file) => `samples/agentcard/${file}`);
  const ports = [];
  for (const card of cards) {
    const [shipped] = /127\.0\.0\.1:\d+\b/.exec(center.read(card));
    const port = await freePort();
    ports.push(port);
    for (const file of [card, 'samples/agent_credentials.json']) {
      center.edit(file, (text) => text.replaceAll(shipped, `127.0.0.1:${port}`));
    }
  }
  return ports;
}
