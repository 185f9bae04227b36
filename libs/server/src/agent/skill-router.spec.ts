import { InMemoryTaskStore } from '@a2a-js/sdk/server';
import { jest } from '@jest/globals';
import { z } from 'zod';
import { errorCodeOf, servers, textsOf } from '../spec-support/harness.js';

const serve = servers();
const Port = z.object({ port: z.string() });
const skill = (id, input = Port) => ({
  id,
  input,
  run: ({ port }, task) => (task.history.length > 1 ? `${id} ${port}` : task.inputRequired('Sure?')),
});

describe('a task that a skill parked, after a deploy', () => {
  async function answeredBy(...skills) {
    const taskStore = new InMemoryTaskStore();
    const before = await serve({}, { taskStore, skills: [skill('reset')] });
    const { id } = await before.send({ parts: [{ data: { port: 'P7' } }] });
    return (await serve({}, { taskStore, skills })).send({ taskId: id, text: 'yes' });
  }

  it('stays with its skill, though another takes the same input', async () => {
    expect(textsOf(await answeredBy(skill('check'), skill('reset')))).toEqual(['reset P7']);
  });

  it.each([
    ['is gone', skill('check')],
    ['refuses its input', skill('reset', z.object({ port: z.number() }))],
  ])('fails where its skill %s', async (_name, other) => {
    expect(errorCodeOf(await answeredBy(other))).toBe('agent.skill_changed');
  });
});

it('refuses a message whose check never ends', async () => {
  let onAsked;
  const asked = new Promise((resolve) => (onAsked = resolve));
  const validate = () => new Promise(() => onAsked());
  const server = await serve({}, { skills: [skill('reset', { '~standard': { validate } })] });
  jest.useFakeTimers();
  try {
    const refused = server.send({ parts: [{ data: { port: 'P7' } }] }).catch((error) => error);
    await asked;
    jest.advanceTimersByTime(10_000);
    expect(await refused).toMatchObject({ code: 'server.unavailable' });
  } finally {
    jest.useRealTimers();
  }
});
