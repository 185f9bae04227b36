import { Module, type DynamicModule } from '@nestjs/common';
import { A2atModule } from '../../../../../libs/nest/src/public.js';
import type { CityData } from '../network-data.js';
import { CityNetwork } from './city-network.js';
import { CityAgent } from './city.agent.js';
import { LoginController, Sessions, type Account } from './sessions.js';

export interface CityOptions {
  readonly data: CityData;
  readonly cardPath: string;
  readonly account: Account;
  readonly measuringMs: number;
}

@Module({ controllers: [LoginController], providers: [CityAgent] })
export class CityModule {
  static of({ data, cardPath, account, measuringMs }: CityOptions): DynamicModule {
    return {
      module: CityModule,
      imports: [A2atModule.forRoot({ configFile: false, ignoreEnv: true, server: { agentCard: cardPath } })],
      providers: [
        { provide: CityNetwork, useValue: new CityNetwork(data, measuringMs) },
        { provide: Sessions, useValue: new Sessions(account) },
      ],
    };
  }
}
