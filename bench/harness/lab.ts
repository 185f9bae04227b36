import type * as Bare from '../subjects/bare-server.js';
import type * as Callers from '../subjects/callers.js';
import type * as DurableEngine from '../subjects/durable-engine.js';
import type * as Nest from '../subjects/nest-server.js';
import type * as OurClient from '../subjects/our-client.js';
import type * as OurEngine from '../subjects/our-engine.js';
import type * as LangGraph from '../subjects/langgraph.js';
import type * as SdkClient from '../subjects/sdk-client.js';
import type * as Sdk from '../subjects/sdk-server.js';
import { Databases } from './databases.js';
import { SubjectProcess } from './subject-process.js';

export interface Subjects {
  'bare-server': typeof Bare;
  'nest-server': typeof Nest;
  'sdk-server': typeof Sdk;
  callers: typeof Callers;
  'our-client': typeof OurClient;
  'sdk-client': typeof SdkClient;
  'our-engine': typeof OurEngine;
  'durable-engine': typeof DurableEngine;
  langgraph: typeof LangGraph;
}

export interface Server<Module> {
  readonly process: SubjectProcess<Module>;
  /** Where its HTTP+JSON routes are. */
  readonly url: string;
}

export interface LabOptions {
  readonly row: string;
  readonly rounds: number | undefined;
  readonly profileFolder: string | undefined;
}

/** The processes and the rounds of one row. */
export class Lab {
  private readonly processes: SubjectProcess<unknown>[] = [];
  private postgres: Databases | undefined;

  constructor(private readonly options: LabOptions) {}

  start<Name extends keyof Subjects>(name: Name): SubjectProcess<Subjects[Name]> {
    const { row, profileFolder } = this.options;
    const file = `${row}-${this.processes.length}-${name}.cpuprofile`;
    const profiling = profileFolder ? ['--cpu-prof', `--cpu-prof-dir=${profileFolder}`, `--cpu-prof-name=${file}`] : [];
    const started = new SubjectProcess<Subjects[Name]>(name, profiling);
    this.processes.push(started);
    return started;
  }

  /** The row's own PostgreSQL, started by the first call. */
  async databases(): Promise<Databases> {
    if (!this.postgres) await (this.postgres = new Databases()).start();
    return this.postgres;
  }

  async ourServer(options: Nest.ServerOptions = {}): Promise<Server<typeof Nest>> {
    const process = this.start('nest-server');
    return { process, url: await process.call('listen', options) };
  }

  async sdkServer(storeUrl?: string): Promise<Server<typeof Sdk>> {
    const process = this.start('sdk-server');
    return { process, url: await process.call('listen', storeUrl) };
  }

  async bareServer(): Promise<Server<typeof Bare>> {
    const process = this.start('bare-server');
    return { process, url: await process.call('listen') };
  }

  /** Each round measures every contender once, and another goes first, so that a slow spell hits them alike. */
  async interleave<Name extends string, Sample>(
    rounds: number,
    contenders: Record<Name, () => Promise<Sample>>,
  ): Promise<Record<Name, Sample[]>> {
    const names = Object.keys(contenders) as Name[];
    const samples = Object.fromEntries(names.map((name) => [name, [] as Sample[]])) as Record<Name, Sample[]>;
    for (let round = 0; round < (this.options.rounds ?? rounds); round++) {
      const first = round % names.length;
      for (const name of [...names.slice(first), ...names.slice(0, first)]) {
        samples[name].push(await contenders[name]());
      }
    }
    return samples;
  }

  async close(): Promise<void> {
    await Promise.all(this.processes.map((started) => started.stop()));
    await this.postgres?.close();
  }
}
