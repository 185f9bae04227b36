// One replica of the operators' app, for the class Replica.
import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { A2atModule, WorkflowRunner } from '../../../libs/nest/src/public.js';
import { inspector, Operations } from './operations.js';

@Module({
  imports: [A2atModule.forRoot({ configFile: false, ignoreEnv: true, inspector, ...JSON.parse(process.argv[2]) })],
  providers: [Operations],
})
class AppModule {}

const app = await NestFactory.create(AppModule, { logger: ['error'] });
await app.listen(0, '127.0.0.1');
process.on('message', async ({ id, args: [options] }) => {
  process.send({ id, value: (await app.get(WorkflowRunner).start(options).started).executionId });
});
process.on('disconnect', () => process.exit(1));
process.send({ url: await app.getUrl() });
