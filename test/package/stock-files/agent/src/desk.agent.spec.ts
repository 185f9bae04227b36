import { Test } from '@nestjs/testing';
import { A2atModule, EngineClient } from 'nestjs-a2at';
import { A2atContent } from 'nestjs-a2at/content';
import { EngineClient as PlainClient } from 'nestjs-a2at/engine';
import { fakeTask } from 'nestjs-a2at/testing';
import { AppService } from './app.service.js';
import { DeskAgent } from './desk.agent.js';

it('greets', async () => {
  const providers = [AppService, DeskAgent];
  const module = await Test.createTestingModule({ imports: [A2atModule.forRoot()], providers }).compile();
  expect(module.get(DeskAgent).handle(fakeTask('Ana'))).toBe('Hello World! Ana');
  expect(module.get(PlainClient)).toBeInstanceOf(EngineClient);
  await module.close();
});

it('finds the bundled templates', () => {
  const slots = { line_name: 'SPN-1042', access_port: 'GE0/1', fault_symptom: 'No traffic' };
  const { promptText } = new A2atContent().renderPrompt('Task-T/network-layer/spn-diagnosis/v1', slots);
  expect(promptText).toContain('SPN-1042');
});
