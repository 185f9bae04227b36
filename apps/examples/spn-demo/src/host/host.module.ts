import { Module, type DynamicModule } from '@nestjs/common';
import { A2atModule, type A2atModuleOptions } from '../../../../../libs/nest/src/public.js';
import type { Lines } from '../network-data.js';
import { Decisions } from './decisions.js';
import { Inventory } from './inventory.js';
import { RecoveryWatch } from './recovery-watch.js';
import { Workbench } from './workbench.agent.js';

@Module({ providers: [Workbench, Decisions, RecoveryWatch] })
export class HostModule {
  static of(lines: Lines, options: A2atModuleOptions): DynamicModule {
    return {
      module: HostModule,
      imports: [A2atModule.forRoot({ configFile: 'config/spn-demo.yaml', ...options })],
      providers: [{ provide: Inventory, useValue: new Inventory(lines) }],
    };
  }
}
