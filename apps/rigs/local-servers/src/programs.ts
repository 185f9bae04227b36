import { execFileSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

const PACKAGES = {
  initdb: { title: 'PostgreSQL', apt: 'postgresql', brew: 'postgresql', conda: 'postgresql' },
  nginx: { title: 'nginx', apt: 'nginx-light', brew: 'nginx', conda: 'nginx' },
  pgbouncer: { title: 'PgBouncer', apt: 'pgbouncer', brew: 'pgbouncer', conda: 'pgbouncer' },
};

export type Program = keyof typeof PACKAGES;

const DEBIAN_POSTGRES = '/usr/lib/postgresql';

/** The PATH, and then where Debian keeps servers. */
function usualFolders(): string[] {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const newestFirst = versions.sort((a, b) => Number(b) - Number(a));
  const path = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return [...path, '/usr/sbin', ...newestFirst.map((version) => join(DEBIAN_POSTGRES, version, 'bin'))];
}

export const findProgram = (name: string, folders = usualFolders()) =>
  folders.map((folder) => join(folder, name)).find((path) => existsSync(path));

/** The path of each program. Throws one error that says how to get all that are missing. */
export function findPrograms<Name extends Program>(names: readonly Name[], folders = usualFolders()) {
  const paths = names.map((name) => findProgram(name, folders));
  const missing = names.filter((_, index) => !paths[index]).map((name) => PACKAGES[name]);
  if (missing.length === 0)
    return Object.fromEntries(names.map((name, index) => [name, paths[index]])) as Record<Name, string>;
  const list = (key: keyof (typeof missing)[number], between = ' ') => missing.map((each) => each[key]).join(between);
  throw new Error(
    [
      `This needs ${list('title', ' and ')} on the PATH. Install with one of:`,
      `  sudo apt-get install ${list('apt')}`,
      `  brew install ${list('brew')}`,
      `  conda install -c conda-forge ${list('conda')}`,
      'No service has to be running: throwaway servers are started on loopback, and removed afterwards.',
    ].join('\n'),
  );
}

/** A loopback port that was free a moment ago, for a program that cannot take port 0. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** PostgreSQL and PgBouncer refuse to run as root. */
export function serverUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

/** A temporary folder with these files, which only the `serverUser` can read. */
export function serverFolder(server: string, files: Record<string, string>): string {
  const folder = mkdtempSync(join(tmpdir(), `a2at-${server}-`));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, { mode: 0o600 });
  const user = serverUser();
  if (user) for (const name of ['.', ...Object.keys(files)]) chownSync(join(folder, name), user.uid, user.gid);
  return folder;
}

export const hasExited = (child: ChildProcess) => child.exitCode !== null || child.signalCode !== null;

/** Resolves once the child has gone. */
export async function endProcess(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
  if (hasExited(child)) return;
  const exited = once(child, 'exit');
  child.kill(signal);
  await exited;
}
