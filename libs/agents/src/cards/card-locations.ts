import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentCard } from '@a2a-js/sdk';
import { readTextFile } from '../../../platform/src/index.js';
import { parseAgentCards } from '../../../protocol/src/index.js';

export const CARD_FILE = /\.(json|ya?ml)$/i;

/**
 * The path itself if it is a file, or else the JSON and YAML files directly in that folder. Hidden files are skipped,
 * since editors and Kubernetes make them.
 */
export function cardFilesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => CARD_FILE.test(name) && !name.startsWith('.'));
  return names.sort().map((name) => join(path, name));
}

export const readCardFile = (path: string): AgentCard[] => parseAgentCards(readTextFile(path), path);
