import { generateKeyPairSync } from 'node:crypto';
import { base64url, FlattenedSign } from 'jose';
import { RegistryClient } from '../../libs/centers/src/index.js';
import { awkwardCard } from '../../libs/centers/src/spec-support/registry-behaviour.js';
import {
  parsedSdkPayload,
  protobufPayload,
  pythonPayload,
  sdkPayload,
  wholePayload,
} from '../../libs/protocol/src/card-payloads.js';
import { agentCardJson, parseAgentCard } from '../../libs/protocol/src/index.js';
import { closeAfterTest } from '../spec-support/closing.js';
import { rejectionOf, thrownBy } from '../spec-support/errors.js';
import { savedForms, scratchFolder } from '../spec-support/scratch.js';
import { until } from '../spec-support/waiting.js';
import { listen, NAME, startClient } from './spec-support/harness.js';

const scratch = scratchFolder();
const newKey = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const [trusted, stranger] = [newKey(), newKey()];
const jwks = JSON.stringify({ keys: [{ ...trusted.publicKey.export({ format: 'jwk' }), kid: 'k1' }] }, undefined, 2);
const card = agentCardJson(parseAgentCard(awkwardCard(NAME, 'Org')));
const older = { name: NAME, url: 'https://operator.example/rpc', protocolVersion: '0.3.0', capabilities: {} };

async function signed(document, payloadOf, { key = trusted, kid = 'k1' } = {}) {
  const signing = new FlattenedSign(Buffer.from(payloadOf(document))).setProtectedHeader({ alg: 'ES256', kid });
  const { protected: header, signature } = await signing.sign(key.privateKey);
  return { ...document, signatures: [...(document.signatures ?? []), { protected: header, signature }] };
}

async function answering(body) {
  const { url } = await listen(({ headers }, response) =>
    response.writeHead(headers['if-none-match'] ? 304 : 200, { etag: '"1"' }).end(JSON.stringify(body)),
  );
  return url;
}

const places = {
  'a URL': async (document) => ({ cards: [await answering(document)] }),
  'the registry': async (document) => {
    const cardSource = new RegistryClient({ url: await answering({ agentCards: [document] }) });
    closeAfterTest(() => cardSource.close());
    return { cardSource };
  },
};

describe.each(Object.entries(places))('a card from %s', (_place, optionsFor) => {
  const fetched = async (document, keys = jwks) =>
    startClient({
      ...(await optionsFor(document)),
      cardKeysPath: scratch.write('keys.json', keys),
    }).client.getAgentCard(NAME);
  const refusal = async (document) => {
    const { cause } = await rejectionOf(fetched(document));
    expect(cause.code).toBe('card.untrusted');
    return cause.message;
  };

  it.each([wholePayload, protobufPayload, sdkPayload, pythonPayload])(
    'is taken with a signature over %p, unless altered',
    async (payloadOf) => {
      const document = await signed(card, payloadOf);
      expect((await fetched(document)).description).toBe(card.description);
      const supportedInterfaces = [{ ...card.supportedInterfaces[0], url: 'https://other.example' }];
      for (const change of [
        { supportedInterfaces },
        { description: '专线' },
        { supportsAuthenticatedExtendedCard: true },
      ])
        expect(await refusal({ ...document, ...change })).toMatch(/changed after signing/);
    },
  );

  it('is refused where its security schemes are changed or unsigned', async () => {
    const securitySchemes = { bearerAuth: { apiKeySecurityScheme: { location: 'query', name: 'key' } } };
    expect(await refusal({ ...(await signed(card, pythonPayload)), securitySchemes })).toMatch(/does not fit/);
    expect(await refusal(await signed(card, parsedSdkPayload))).toMatch(/securitySchemes that no signature covers/);
  });

  it('is checked as it came, and not as we read it', async () => {
    const supportedInterfaces = [
      { url: 'https://operator.example', protocolBinding: 'jsonrpc', protocolVersion: '1.0.0' },
    ];
    await fetched(await signed({ ...card, supportedInterfaces }, pythonPayload));
    await fetched(await signed(older, wholePayload));
    // The SDKs' payload would leave the address of a 0.3 card unsigned.
    expect(await refusal(await signed(older, sdkPayload))).toMatch(/does not fit/);
  });

  it('needs one signature of a trusted key among any others', async () => {
    const foreign = await signed({ ...card, signatures: [{ protected: '!', signature: '!' }] }, sdkPayload, {
      key: stranger,
      kid: 'k2',
    });
    await fetched(await signed(foreign, sdkPayload));
    expect(await refusal(foreign)).toMatch(/no key id/);
    expect(await refusal(card)).toMatch(/is not signed/);
    expect(await refusal(await signed(card, sdkPayload, { key: stranger }))).toMatch(/does not fit/);
    const none = { protected: base64url.encode('{"alg":"none","kid":"k1"}'), signature: '' };
    expect(await refusal({ ...card, signatures: [none] })).toMatch(/does not fit/);
    expect(await refusal({ ...card, signatures: Array(17).fill(none) })).toMatch(/more than 16/);
  });

  it('is no longer used once its key has left the file, and outlasts other changes there', async () => {
    const [own] = JSON.parse(jwks).keys;
    const other = { ...stranger.publicKey.export({ format: 'jwk' }), kid: 'k2' };
    const save = (...keys) => scratch.write('rotated.json', JSON.stringify({ keys }));
    const options = await optionsFor(await signed(card, sdkPayload));
    const { client, lines } = startClient({ ...options, cardKeysPath: save(own) });
    await client.getAgentCard(NAME);

    save(other, own);
    await until(async () => (await client.getAgentCard(NAME)) && lines.some((line) => /FILES_RELOADED/.test(line)));
    save(other);
    const error = await until(() =>
      client.getAgentCard(NAME).then(
        () => undefined,
        (refusal) => refusal,
      ),
    );
    expect(error.cause.code).toBe('card.untrusted');
  });

  it.each(Object.entries(savedForms))('is checked with a key file saved %s', async (_form, save) => {
    expect((await fetched(await signed(card, sdkPayload), save(jwks))).name).toBe(NAME);
  });
});

it.each(['', '[]', '{"keys":[]}', '{"keys":[{"kty":"EC"}]}', '{"keys":[{"kid":"k","kty":"oct","k":"planted"}]}'])(
  'the key file %j is refused at once',
  (text) => {
    const error = thrownBy(() => startClient({ cardKeysPath: scratch.write('keys.json', text) }));
    expect(error).toMatchObject({ code: 'card.invalid_key', message: expect.not.stringContaining('planted') });
  },
);
