import { randomUUID } from 'node:crypto';
import { AgentCard } from '@a2a-js/sdk';
import { agentCardJson, isRecord, messageOf, parseAgentCard, parseAgentCards } from '../../protocol/src/index.js';
import { rankByWords } from './rank-by-words.js';
import { signatureRefusalOf } from './registry-signatures.js';
import {
  bearerTokenOf,
  ScriptedCenter,
  type CenterAnswer,
  type CenterRequestRecord,
  type ScriptedCenterOptions,
} from './scripted-center.js';

const MAIN_API = '/rest/v1/registry-center';
const THIRD_PARTY_API = '/integration/v1';
const CARDS = '/agent-cards';
const MAX_CHANGES = 10_000;
const CARD_FIELDS = Object.keys(AgentCard.fromJSON({})).map((key) => key.toLowerCase());

/** What a `ScriptedRegistryCenter` holds, and who may call it. */
export interface ScriptedRegistryCenterOptions extends ScriptedCenterOptions {
  /** Cards as objects, or as JSON or YAML text. */
  readonly cards?: readonly (object | string)[];
  /** The Bearer token that every request needs. Without it anyone may call. */
  readonly apiToken?: string;
  /** With this, as in a real center by default, a card must be signed by a key of the JWKS under `<organization>/<name>`. */
  readonly signingKeys?: Readonly<Record<string, { readonly keys: readonly object[] }>>;
  /** The interval of the heartbeats that it asks for. Without it they are off. */
  readonly heartbeatSeconds?: number;
  /** Makes this the listener for third parties, which gives tokens to this OAuth2 client. */
  readonly thirdParty?: { readonly clientId: string; readonly clientSecret: string };
}

/** A stand-in for OpenAN's registry center, on a loopback socket. It ranks a search by shared words, in Chinese too. */
export class ScriptedRegistryCenter extends ScriptedCenter {
  /** What is registered now. */
  readonly cards: AgentCard[];
  private readonly changes: { readonly registry_version: number }[] = [];
  private token: string = randomUUID();

  private constructor(private readonly options: ScriptedRegistryCenterOptions) {
    super(options);
    this.cards = (options.cards ?? []).flatMap((card) => parseAgentCards(card));
  }

  /** Starts a center, and resolves once it listens. */
  static start(options: ScriptedRegistryCenterOptions = {}): Promise<ScriptedRegistryCenter> {
    return new ScriptedRegistryCenter(options).listen();
  }

  /** Ends the third party's session. */
  revokeTokens(): void {
    this.token = randomUUID();
  }

  protected answer(request: CenterRequestRecord): CenterAnswer {
    const { apiToken, thirdParty } = this.options;
    const { method, body } = request;
    const { pathname: path, searchParams } = new URL(request.path, this.url);
    const api = thirdParty ? THIRD_PARTY_API : MAIN_API;
    const pathname = path.startsWith(api) ? path.slice(api.length) : '';
    if (thirdParty && pathname === '/oauth2/token' && method === 'POST') return this.logIn(request);
    const tokens = [apiToken, thirdParty && this.token].filter((token) => token !== undefined);
    if (tokens.length > 0 && !tokens.includes(bearerTokenOf(request) ?? '')) return refusal(401, 'Wrong credentials');
    if (pathname === '/changes' && method === 'GET' && !thirdParty) return this.changesAfter(searchParams);
    if (pathname === CARDS && method === 'GET') return this.list(searchParams);
    if (pathname === CARDS && method === 'POST') return this.withCard(body, (card) => this.register(card));
    if (pathname === `${CARDS}/semantic-query` && method === 'POST') return this.search(body, searchParams);

    const [organization, name, ...rest] = pathname
      .slice(CARDS.length + 1)
      .split('/')
      .map(decodeURIComponent);
    if (!pathname.startsWith(`${CARDS}/`) || !name) return refusal(404, 'No such route');
    const index = this.indexOf(organization, name);
    if (rest.join() === 'heartbeat' && method === 'POST' && !thirdParty) return this.heartbeat(index);
    if (rest.length > 0) return refusal(404, 'No such route');
    if (method === 'GET') return listing(this.cards.filter((_card, position) => position === index));
    if (index < 0) return refusal(404, 'No such agent');
    if (method === 'PUT') return this.withCard(body, (card) => this.change(index, card));
    return method === 'DELETE' ? this.change(index) : refusal(405, 'No such method');
  }

  private indexOf(organization: string | undefined, name: string): number {
    return this.cards.findIndex((card) => card.name === name && card.provider?.organization === organization);
  }

  private list(query: URLSearchParams): CenterAnswer {
    const name = query.get('name') ?? '';
    const organization = query.get('organization');
    const matches = (card: AgentCard) =>
      organization
        ? card.provider?.organization === organization && (!name || card.name === name)
        : card.name.toLowerCase().includes(name.toLowerCase());
    return listing(this.cards.filter(matches));
  }

  private search(body: unknown, query: URLSearchParams): CenterAnswer {
    if (!isRecord(body) || typeof body.task !== 'string') return refusal(422, 'task is required');
    const ranked = rankByWords(body.task, this.cards, (card) =>
      [card, ...card.skills].map(({ name, description }) => `${name} ${description}`).join(' '),
    );
    return listing(
      ranked.slice(0, Number((this.options.thirdParty ? body.topN : query.get('top_n')) ?? 10)).map(({ item }) => item),
    );
  }

  private register(card: AgentCard): CenterAnswer {
    if (this.indexOf(card.provider?.organization, card.name) >= 0)
      return refusal(409, 'The agent is registered already');
    this.cards.push(card);
    this.record('AGENT_REGISTERED', card);
    return { status: 201 };
  }

  private change(index: number, ...replacement: AgentCard[]): CenterAnswer {
    const [earlier] = this.cards.splice(index, 1, ...replacement);
    this.record(replacement.length > 0 ? 'AGENT_UPDATED' : 'AGENT_DEREGISTERED', earlier!);
    return { status: 200 };
  }

  private record(event_type: string, { name, provider }: AgentCard): void {
    const registry_version = (this.changes.at(-1)?.registry_version ?? 0) + 1;
    const data = { name, organization: provider?.organization };
    const change = { event_id: randomUUID(), event_type, timestamp: new Date().toISOString(), registry_version, data };
    if (this.changes.push(change) > MAX_CHANGES) this.changes.shift();
  }

  private changesAfter(query: URLSearchParams): CenterAnswer {
    const since = Number(query.get('since') ?? 0);
    const later = this.changes.filter((change) => change.registry_version > since);
    const changes = later.slice(0, Number(query.get('limit') ?? 100));
    const next_since = changes.at(-1)?.registry_version ?? since;
    return { status: 200, body: { changes, has_more: later.length > changes.length, next_since } };
  }

  private heartbeat(index: number): CenterAnswer {
    const interval = this.options.heartbeatSeconds;
    if (interval !== undefined && index < 0) return refusal(404, 'No such agent');
    return { status: 200, body: { heartbeat_enabled: interval !== undefined, interval } };
  }

  private logIn({ headers }: CenterRequestRecord): CenterAnswer {
    const given = Buffer.from(headers.authorization?.replace(/^Basic /, '') ?? '', 'base64').toString();
    const [id, secret] = given.split(':').map((part) => new URLSearchParams(`part=${part}`).get('part'));
    const { clientId, clientSecret } = this.options.thirdParty!;
    if (id !== clientId || secret !== clientSecret) {
      return { status: 401, headers: { 'www-authenticate': 'Basic realm="token"' }, body: { error: 'invalid_client' } };
    }
    return { status: 200, body: { access_token: this.token, token_type: 'Bearer', expires_in: 3600 } };
  }

  private withCard(body: unknown, act: (card: AgentCard) => CenterAnswer): CenterAnswer {
    if (!isRecord(body) || !Array.isArray(body.agentCards)) return refusal(422, 'agentCards is required');
    try {
      const card = parseAgentCard(body);
      if (!card.provider?.organization) return refusal(422, 'provider.organization is required');
      const [document = {}] = body.agentCards as Record<string, unknown>[];
      // A real center's protobuf parser throws at an unknown field, such as one of A2A 0.3.
      if (Object.keys(document).some((key) => !CARD_FIELDS.includes(key.replaceAll('_', '').toLowerCase()))) {
        return { status: 500, body: 'Internal Server Error' };
      }
      const problem = this.options.signingKeys && signatureRefusalOf(document, this.options.signingKeys);
      return problem ? refusal(401, problem) : act(card);
    } catch (error) {
      return refusal(422, messageOf(error));
    }
  }
}

const listing = (cards: readonly AgentCard[]) => ({ status: 200, body: { agentCards: cards.map(agentCardJson) } });

const refusal = (status: number, errorMessage: string) => ({ status, body: { errors: { error: [{ errorMessage }] } } });
