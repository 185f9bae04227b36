import { integer, number, pattern, text } from '../setting.js';

const YEAR_SECONDS = 365 * 24 * 3600;

export const storeSection = {
  url: pattern(
    'The PostgreSQL database that replicas share. Without it, all is kept in memory. It is read as `psql` reads it, with these differences. `sslmode=require` and `verify-ca` check the certificate and its name, unless you add `uselibpqcompat=true`. `ssl=true` or a TLS file, with no `sslmode`, means `verify-full`. The CAs are those of `sslrootcert` or else of Node, and `~/.postgresql` is not read. Channel binding is used only with `channel_binding=require`. `service`, `requirepeer`, `requiressl=1`, `require_auth`, `sslcrldir` and `gssencmode=require` are refused.',
    {
      pattern: /^postgres(ql)?:\/\/\S+$/i,
      expected: 'a postgres:// URL',
      secret: true,
    },
  ),
  appName: text(
    'Reserves the database for the apps of this name. Any other refuses to start on it. To rename the app, update the `name` in the table `a2at.app`.',
  ),
  poolSize: integer("Connections in each of a replica's two pools, ours and DBOS's.", 2, 1000).or(10),
  leaseSeconds: number(
    "How long a replica may be silent before the others take over its work. Keep it above the worst stall of a replica's event loop: a false alarm repeats callbacks, though no sends.",
    1,
    3600,
  ).or(10),
  retentionSeconds: number(
    "How long ended tasks and runs are kept, with their message ids and run ids. A run stays at least until its task's `handle` has returned.",
    1,
    100 * YEAR_SECONDS,
  ).or(7 * 24 * 3600),
};
