import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { DynamicModule, INestApplication, LoggerService } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { encryptCredential, type A2atModuleOptions } from '../../../../libs/nest/src/public.js';
import { TestCa } from '../../../../libs/testing/src/certificates.js';
import { ScriptedOrchestrationCenter } from '../../../../libs/testing/src/public.js';
import { CityModule } from './city/city.module.js';
import type { Account } from './city/sessions.js';
import { HostModule } from './host/host.module.js';
import type { CityData, NetworkData } from './network-data.js';
import { LOGIN_PATH } from './vocabulary.js';

const newSecret = () => randomBytes(32).toString('hex');

export interface City {
  readonly app: INestApplication;
  readonly url: string;
  readonly agent: string;
  readonly account: Account;
}

/** The demo's servers. Each is on a loopback port, with a certificate from one throwaway CA. */
export class DemoNetwork {
  readonly cities: City[] = [];
  private readonly servers: { close(): Promise<void> }[] = [];

  private constructor(
    readonly ca: TestCa,
    private readonly data: NetworkData,
    private readonly logger: LoggerService | false,
  ) {}

  static async create(data: NetworkData, logger: LoggerService | false): Promise<DemoNetwork> {
    return new DemoNetwork(await TestCa.create(), data, logger);
  }

  async startCity(data: CityData, options: { measuringMs: number; account?: Account; port?: number }): Promise<City> {
    const { measuringMs, account = { userName: 'workbench', password: newSecret() }, port } = options;
    const card = { ...(JSON.parse(readFileSync('config/cards/city.json', 'utf8')) as object), name: data.agent };
    const cardPath = this.ca.write('card.json', JSON.stringify(card));
    const server = await this.serve(CityModule.of({ data, cardPath, account, measuringMs }), port);
    const city = { ...server, agent: data.agent, account };
    this.cities.push(city);
    return city;
  }

  /** A stand-in orchestration center, and the host's settings for it. */
  async startCenter(workflowPath = 'config/workflows/cross-city-diagnosis.json') {
    const account = { username: 'workbench', password: newSecret() };
    const workflows = [readFileSync(workflowPath, 'utf8')];
    const center = await ScriptedOrchestrationCenter.start({ workflows, account, tls: await this.ca.issue() });
    this.servers.push(center);
    return { center, orchestration: { url: center.url, ...account, caCertsPath: this.ca.certPath } };
  }

  startHost(options: A2atModuleOptions) {
    return this.serve(HostModule.of(this.data.lines, this.hostOptions(options)));
  }

  /** The host reads the cities' cards from their URLs, and their logins from a credentials file. */
  hostOptions(options: A2atModuleOptions): A2atModuleOptions {
    const key = newSecret();
    const logins = this.cities.map(({ agent, url, account }) => {
      const request_fields = { userName: account.userName, value: encryptCredential(account.password, key) };
      return [agent, { bearerAuth: { login_url: url + LOGIN_PATH, method: 'PUT', request_fields } }] as const;
    });
    const agents = {
      cards: this.cities.map(({ url }) => url),
      credentialsPath: this.ca.write('credentials.json', JSON.stringify(Object.fromEntries(logins))),
      credentialEncryptionKey: key,
      caCertsPath: this.ca.certPath,
      ...options.agents,
    };
    return { ...options, agents };
  }

  async close(): Promise<void> {
    for (const server of this.servers.splice(0).reverse()) await server.close();
    this.ca.dispose();
  }

  private async serve(module: DynamicModule, port = 0): Promise<{ app: INestApplication; url: string }> {
    const { cert, key } = await this.ca.issue();
    const app = await NestFactory.create(module, {
      httpsOptions: { cert, key },
      logger: this.logger,
      abortOnError: false,
    });
    this.servers.push(app);
    await app.listen(port, '127.0.0.1');
    return { app, url: await app.getUrl() };
  }
}
