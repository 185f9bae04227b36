import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readTextFile } from '../../platform/src/index.js';
import { SAFE_HEADERS, type Exchange, type Route } from './exchange.js';

const RESOURCES = fileURLToPath(new URL('../resources', import.meta.url));
const LIBRARIES = { preact: 'preact.js', 'preact/hooks': 'preact-hooks.js' };

const hashOf = (text: string) => createHash('sha256').update(text).digest('base64');

/** The page and the files that it loads. They hold no data; the page asks the API for that. */
export function consoleRoutes(): Route[] {
  const require = createRequire(import.meta.url);
  const own = readdirSync(RESOURCES).filter((name) => /\.(js|css)$/.test(name));
  return [
    { method: 'GET', path: '', answer: sendPage },
    ...own.map((name) => fileRoute(name, join(RESOURCES, name))),
    ...Object.entries(LIBRARIES).map(([specifier, name]) => fileRoute(name, require.resolve(specifier))),
  ];
}

function fileRoute(name: string, file: string): Route {
  const text = readTextFile(file).replace(/\/\/# sourceMappingURL=.*/, '');
  const etag = `"${hashOf(text)}"`;
  const type = name.endsWith('.css') ? 'text/css' : 'text/javascript';
  const headers = {
    ...SAFE_HEADERS,
    'cache-control': 'private, no-cache',
    'content-type': `${type}; charset=utf-8`,
    etag,
  };
  const answer = ({ request, response }: Exchange) =>
    void response.writeHead(request.headers['if-none-match'] === etag ? 304 : 200, headers).end(text);
  return { method: 'GET', path: `assets/${name}`, answer };
}

function sendPage({ request, response }: Exchange): void {
  // The URLs are relative, so that the page works under any prefix, including one that a gateway adds.
  const lastSegment = /[\w.~-]*$/.exec(request.url!.split('?')[0]!)![0];
  const assets = `./${lastSegment && `${lastSegment}/`}assets`;
  const imports = Object.entries(LIBRARIES).map(([specifier, name]) => [specifier, `${assets}/${name}`] as const);
  const importMap = JSON.stringify({ imports: Object.fromEntries(imports) });
  const policy = [
    `default-src 'none'`,
    `script-src 'self' 'sha256-${hashOf(importMap)}'`,
    `style-src 'self'`,
    `connect-src 'self'`,
    `img-src data:`,
    `base-uri 'none'`,
    `form-action 'none'`,
    `frame-ancestors 'none'`,
  ];
  response.writeHead(200, {
    ...SAFE_HEADERS,
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': policy.join('; '),
  }).end(`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>Runs · A2A-T</title>
    <link rel="icon" href="data:," />
    <link rel="stylesheet" href="${assets}/page.css" />
    <link rel="stylesheet" href="${assets}/run.css" />
    <script type="importmap">${importMap}</script>
    <script type="module" src="${assets}/app.js"></script>
  </head>
  <body></body>
</html>`);
}
