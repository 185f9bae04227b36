import { AGENT_NAME } from './script.js';

export interface RemoteAgent {
  readonly url: string;
  readonly caPath: string;
}

export const cardOf = ({ url }: RemoteAgent) => ({
  name: AGENT_NAME,
  description: 'Echoes',
  version: '1.0.0',
  capabilities: { streaming: true },
  supportedInterfaces: [{ url, protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' }],
});

export const textsFor = (count: number): string[] => Array.from({ length: count }, (_, index) => `hello ${index}`);
