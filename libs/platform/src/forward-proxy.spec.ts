import { once } from 'node:events';
import { inspect } from 'node:util';
import { thrownBy } from '../../../test/spec-support/errors.js';
import { serve } from '../../../test/spec-support/loopback.js';
import { ForwardProxy } from './forward-proxy.js';

it.each([
  [{}, { HTTPS_PROXY: 'http://a:1' }, undefined],
  [{ fromEnv: true }, {}, undefined],
  [{ fromEnv: true }, { https_proxy: '', HTTPS_PROXY: ' a:1\n', HTTP_PROXY: 'http://b:2' }, 'a:1'],
  [{ fromEnv: true }, { http_proxy: 'HTTP://u:p@b/' }, 'b:80'],
  [{ fromEnv: true, url: 'http://[::1]:3' }, { HTTPS_PROXY: 'http://a:1' }, '[::1]:3'],
])('takes %j under %j', (options, env, address) => expect(ForwardProxy.of(options, env)?.address).toBe(address));

it.each([
  ['example.com', ['example.com', 'a.Example.com.'], ['badexample.com', 'example.com.evil']],
  ['.example.com, *.lan', ['example.com', 'a.example.com', 'b.lan'], ['plan']],
  ['10.0.0.0/8 fd00::/8', ['10.2.3.4', '[fd00::1]'], ['11.0.0.1', '10.example.com']],
  ['0.1,::1,127.0.0.2', ['[::1]', '::1', '127.0.0.2'], ['127.0.0.1']],
  ['a:443,b:80,[::1]:443,[::2]:80', ['a', '::1'], ['b', '::2']],
  ['*', ['a', '10.0.0.1'], []],
  [',10.0.0.0/99,', [], ['a', '10.0.0.1']],
])('NO_PROXY=%s', (NO_PROXY, direct, carried) => {
  const proxy = ForwardProxy.of({ url: 'p:1', fromEnv: true, noProxy: ['own'] }, { NO_PROXY });
  expect([...direct, 'own', ...carried].filter((host) => proxy.carries(host, 443))).toEqual(carried);
});

it.each([
  { url: 'socks5://u:planted@p:1' },
  { url: 'https://u:planted@p' },
  { url: 'http://u:1#planted@p:1' },
  { url: 'http://u:a/planted@p:1' },
  { uri: 'http://u:planted@p:1' },
  { url: 'http://u:planted@p:1', noProxy: 'a' },
  'http://u:planted@p:1',
])('refuses %j without quoting it', (options) => {
  const error = thrownBy(() => ForwardProxy.of(options));
  expect(error.code).toBe('config.invalid');
  expect(inspect(error)).not.toContain('planted');
});

it('sends the decoded password to the proxy, and does not print it', async () => {
  const { server, url, close } = await serve();
  const proxy = ForwardProxy.of({ url: url.replace('//', '//corp%5Cu:planted%40100%@') });
  const opening = proxy.tunnel('[::1]', 443);
  const [request, socket] = await once(server, 'connect');
  socket.end('HTTP/1.1 200 OK\r\n\r\n');
  (await opening).destroy();
  await close();
  expect(request.url).toBe('[::1]:443');
  expect(request.headers['proxy-authorization']).toBe(`Basic ${btoa('corp\\u:planted@100%')}`);
  expect(inspect(proxy, { showHidden: true })).not.toContain('planted');
});
