import { fileURLToPath } from 'node:url';
import { Module, type DynamicModule } from '@nestjs/common';
import { A2atModule, type A2atModuleOptions } from '../../../../libs/nest/src/public.js';
import { LowerPower } from './lower-power.js';
import { Calendar } from './vocabulary.js';

/** Nobody watches a demo until midnight. */
const UNTIL_NIGHT_MS = 3000;

@Module({
  providers: [LowerPower, { provide: Calendar, useValue: { nextNight: () => new Date(Date.now() + UNTIL_NIGHT_MS) } }],
})
export class ChangeModule {
  static of(options: A2atModuleOptions): DynamicModule {
    const workflow = { localEnabled: true, localPath: fileURLToPath(new URL('lower-power.yaml', import.meta.url)) };
    const a2at = A2atModule.forRoot({ configFile: false, ignoreEnv: true, workflow, ...options });
    return { module: ChangeModule, imports: [a2at] };
  }
}
