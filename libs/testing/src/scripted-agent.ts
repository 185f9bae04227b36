import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import type { AgentCard } from '@a2a-js/sdk';
import { A2atExtension, declaredName, parseAgentCard } from '../../protocol/src/index.js';
import { listenGrpc, type GrpcListener, type ScriptedTls } from './scripted-agent-grpc.js';
import { serveHttp, type ScriptedRequest } from './scripted-agent-http.js';
import {
  hasEnded,
  Refused,
  ScriptedTasks,
  type AgentScript,
  type FrameSink,
  type ScriptedMessage,
  type ScriptedRefusal,
} from './scripted-agent-tasks.js';

export type { ScriptedTls } from './scripted-agent-grpc.js';
export type { ScriptedRequest } from './scripted-agent-http.js';
export type {
  AgentScript,
  ScriptedContent,
  ScriptedMessage,
  ScriptedProposal,
  ScriptedRefusal,
  ScriptedTask,
} from './scripted-agent-tasks.js';

export interface ScriptedLogin {
  /** Default `/oauth/token`. Any method is accepted. */
  readonly path?: string;
  /** What the login body must hold. */
  readonly fields: Readonly<Record<string, string>>;
}

/** How a `ScriptedAgent` looks and behaves. */
export interface ScriptedAgentOptions {
  /** The name on its card. */
  readonly name: string;
  /** Runs for each message. By default the agent answers with the text that it received. */
  readonly script?: AgentScript;
  /** The binding that the card advertises. Default `HTTP+JSON`. */
  readonly binding?: ScriptedRequest['binding'];
  /** Whether it offers streams. Default true. */
  readonly streaming?: boolean;
  /** The extensions that the card declares. By default all four of A2A-T. */
  readonly extensions?: readonly (string | { uri: string; required: boolean })[];
  /** The HTTP port on 127.0.0.1. By default a free one. */
  readonly port?: number;
  /** The path of its interface. Default `/a2a/json`. */
  readonly pathPrefix?: string;
  /** With `slash`, colon routes are 404, as behind a gateway that cannot carry them. */
  readonly actionStyle?: 'colon' | 'slash';
  /** Serves TLS with this certificate and key. With a `ca`, it demands a client certificate. */
  readonly tls?: ScriptedTls;
  /** Demands a bearer token, which a login answers as `accessSession`. The card's scheme is `bearerAuth`. */
  readonly login?: ScriptedLogin;
  /** Runs before each request is served. It may wait, or return a refusal. */
  readonly intercept?: (request: ScriptedRequest) => ScriptedRefusal | void | Promise<ScriptedRefusal | void>;
}

/** An A2A agent on a loopback socket that follows a script and records what it received. */
export class ScriptedAgent {
  private readonly received: ScriptedRequest[] = [];
  private readonly store: ScriptedTasks;
  private readonly server: Server;
  private readonly sockets = new Set<Socket>();
  private readonly tokens = new Set<string>();
  private grpc: GrpcListener | undefined;
  private origin = '';

  private constructor(private readonly options: ScriptedAgentOptions) {
    const { script = (task) => task.text, tls, actionStyle } = options;
    const routes = {
      pathPrefix: this.pathPrefix,
      actionSeparator: actionStyle === 'slash' ? '/' : ':',
      loginPath: options.login && this.loginPath,
    } as const;
    const listener = (request: IncomingMessage, response: ServerResponse) =>
      void serveHttp(request, response, routes, this.serve);
    this.store = new ScriptedTasks(script);
    this.server = tls
      ? createTlsServer({ ...tls, requestCert: tls.ca !== undefined }, listener)
      : createServer(listener);
    this.server.on('connection', (socket: Socket) =>
      this.sockets.add(socket.on('close', () => this.sockets.delete(socket))),
    );
  }

  /** Starts an agent, and resolves once it listens. */
  static async start(options: ScriptedAgentOptions): Promise<ScriptedAgent> {
    const agent = new ScriptedAgent(options);
    if (options.binding === 'GRPC') agent.grpc = await listenGrpc(0, options.tls, agent.serve);
    await once(agent.server.listen({ port: options.port ?? 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
    agent.origin = `${options.tls ? 'https' : 'http'}://127.0.0.1:${(agent.server.address() as AddressInfo).port}`;
    return agent;
  }

  /** The name on its card. */
  get name(): string {
    return this.options.name;
  }

  /** The origin, under which the card is at `/.well-known/agent-card.json`. */
  get url(): string {
    return this.origin;
  }

  /** The `login_url` for a credentials entry, where the agent has a `login`. */
  get loginUrl(): string {
    return this.origin + this.loginPath;
  }

  /** Its card, for a client's `agentCards`. */
  get card(): AgentCard {
    return parseAgentCard(this.cardJson());
  }

  /** Every request, refused ones too. */
  get requests(): readonly ScriptedRequest[] {
    return this.received;
  }

  /** Every message that reached the script. */
  get messages(): readonly ScriptedMessage[] {
    return this.store.messages;
  }

  /** Every task, oldest first. `live` is true until its state is terminal. */
  get tasks(): { id: string; contextId: string; state: string; live: boolean }[] {
    return [...this.store.stored.values()].map(({ id, contextId, status: { state } }) => ({
      ...{ id, contextId, state },
      live: !hasEnded(state),
    }));
  }

  /** The number of open HTTP connections. */
  get connections(): number {
    return this.sockets.size;
  }

  /** Adds a task that no script runs, such as one left over from an earlier process, and returns its id. */
  addTask(state = 'TASK_STATE_WORKING', contextId?: string): string {
    return this.store.add(state, contextId);
  }

  /** Cuts every connection, as a gateway might. Tasks go on. */
  dropConnections(): void {
    for (const socket of this.sockets) socket.destroy();
    this.grpc?.dropStreams();
  }

  /** Makes every token that was given out invalid. */
  revokeTokens(): void {
    this.tokens.clear();
  }

  /** Stops the agent, and cuts its connections. */
  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    for (const socket of this.sockets) socket.destroy();
    this.grpc?.close();
    this.store.close();
    await closed;
  }

  private get pathPrefix(): string {
    return this.options.pathPrefix ?? '/a2a/json';
  }

  private get loginPath(): string {
    return this.options.login?.path ?? '/oauth/token';
  }

  private get declared(): { uri: string }[] {
    const { extensions = Object.values(A2atExtension) } = this.options;
    return extensions.map((uri) => (typeof uri === 'string' ? { uri } : uri));
  }

  private cardJson(): object {
    const { name, binding = 'HTTP+JSON', streaming = true } = this.options;
    const url = this.grpc ? this.origin.replace(/\d+$/, String(this.grpc.port)) : this.origin + this.pathPrefix;
    return {
      ...{ name, description: 'A scripted agent', version: '1.0.0' },
      capabilities: { streaming, extensions: this.declared },
      supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: '1.0' }],
      ...(this.options.login && {
        securitySchemes: { bearerAuth: { httpAuthSecurityScheme: { scheme: 'bearer' } } },
        securityRequirements: [{ schemes: { bearerAuth: {} } }],
      }),
    };
  }

  private readonly serve = async (request: ScriptedRequest, sink: FrameSink): Promise<void> => {
    const { operation, params, headers } = request;
    const { intercept, login, streaming = true } = this.options;
    this.received.push(request);
    const refusal = await intercept?.(request);
    if (refusal) throw new Refused(refusal);
    if (operation === 'GetAgentCard') return sink(this.cardJson(), true);
    if (operation === 'Login') return sink(this.logIn(request), true);
    if (login && !this.tokens.has(String(headers.authorization).replace(/^Bearer /i, ''))) {
      throw new Refused({ status: 401, message: 'Log in first' });
    }
    if (operation.startsWith('Send')) this.checkExtensionNames(request);
    if (operation === 'SendMessage') return sink(await this.store.send(params), true);
    if (operation === 'GetTask') return sink(this.store.get(params), true);
    if (operation === 'ListTasks') return sink(this.store.list(params), true);
    if (operation === 'CancelTask') return sink(this.store.cancel(params), true);
    if (operation === 'SendStreamingMessage' && streaming) return this.store.stream(params, sink);
    if (operation === 'SubscribeToTask' && streaming) return this.store.subscribe(params, sink);
    throw new Refused(operation === 'Unknown' ? { status: 404 } : { status: 400, reason: 'UNSUPPORTED_OPERATION' });
  };

  /** OpenAN's samples know an extension only by the name on their card, such as `Notification-T/NL/v1`. */
  private checkExtensionNames({ headers }: ScriptedRequest): void {
    const named = String(headers['a2a-extensions'] ?? '').split(',');
    const wanted = named.map((uri) => declaredName(uri.trim(), this.declared));
    const missing = wanted.find((uri) => !named.some((name) => name.trim() === uri));
    if (missing) throw new Refused({ status: 500, message: `The request does not activate ${missing}` });
  }

  private logIn({ params }: ScriptedRequest): object {
    if (Object.entries(this.options.login?.fields ?? {}).some(([name, value]) => params[name] !== value)) {
      throw new Refused({ status: 401, message: 'Wrong account' });
    }
    const accessSession = randomUUID();
    this.tokens.add(accessSession);
    return { accessSession };
  }
}
