import type { AgentCard } from '@a2a-js/sdk';
import { agentCardJson, isRecord, messageOf, parseAgentCard, parseAgentCards } from '../../protocol/src/index.js';
import { rankByWords } from './rank-by-words.js';
import {
  bearerTokenOf,
  ScriptedCenter,
  type CenterAnswer,
  type CenterRequestRecord,
  type ScriptedCenterOptions,
} from './scripted-center.js';

const CARDS = '/rest/v1/registry-center/agent-cards';

export interface ScriptedRegistryCenterOptions extends ScriptedCenterOptions {
  /** Cards as objects, or as JSON or YAML text. */
  readonly cards?: readonly (object | string)[];
  /** The Bearer token that every request needs. Without it anyone may call. */
  readonly apiToken?: string;
}

/** A stand-in for OpenAN's registry center, on a loopback socket. */
export class ScriptedRegistryCenter extends ScriptedCenter {
  /** What is registered now. */
  readonly cards: AgentCard[];

  private constructor(private readonly options: ScriptedRegistryCenterOptions) {
    super(options);
    this.cards = (options.cards ?? []).flatMap((card) => parseAgentCards(card));
  }

  static start(options: ScriptedRegistryCenterOptions = {}): Promise<ScriptedRegistryCenter> {
    return new ScriptedRegistryCenter(options).listen();
  }

  protected answer(request: CenterRequestRecord): CenterAnswer {
    const { apiToken } = this.options;
    if (apiToken !== undefined && bearerTokenOf(request) !== apiToken) return refusal(401, 'Wrong credentials');
    const { method, body } = request;
    const { pathname, searchParams } = new URL(request.path, this.url);
    if (pathname === CARDS && method === 'GET') return this.list(searchParams);
    if (pathname === CARDS && method === 'POST') return withCard(body, (card) => this.register(card));
    if (pathname === `${CARDS}/semantic-query` && method === 'POST') return this.search(body, searchParams);

    const [organization, name, ...rest] = pathname
      .slice(CARDS.length + 1)
      .split('/')
      .map(decodeURIComponent);
    if (!pathname.startsWith(`${CARDS}/`) || !name || rest.length > 0) return refusal(404, 'No such route');
    const index = this.indexOf(organization, name);
    if (method === 'GET') return listing(this.cards.filter((_card, position) => position === index));
    if (index < 0) return refusal(404, 'No such agent');
    if (method === 'PUT') return withCard(body, (card) => this.change(index, card));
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
    return listing(ranked.slice(0, Number(query.get('top_n') ?? 10)).map(({ item }) => item));
  }

  private register(card: AgentCard): CenterAnswer {
    if (this.indexOf(card.provider?.organization, card.name) >= 0)
      return refusal(409, 'The agent is registered already');
    this.cards.push(card);
    return { status: 201 };
  }

  private change(index: number, ...replacement: AgentCard[]): CenterAnswer {
    this.cards.splice(index, 1, ...replacement);
    return { status: 200 };
  }
}

function withCard(body: unknown, act: (card: AgentCard) => CenterAnswer): CenterAnswer {
  if (!isRecord(body) || !Array.isArray(body.agentCards)) return refusal(422, 'agentCards is required');
  try {
    const card = parseAgentCard(body);
    return card.provider?.organization ? act(card) : refusal(422, 'provider.organization is required');
  } catch (error) {
    return refusal(422, messageOf(error));
  }
}

const listing = (cards: readonly AgentCard[]) => ({ status: 200, body: { agentCards: cards.map(agentCardJson) } });

const refusal = (status: number, errorMessage: string) => ({ status, body: { errors: { error: [{ errorMessage }] } } });
