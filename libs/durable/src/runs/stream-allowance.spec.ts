import { StreamAllowance } from './stream-allowance.js';

const fact = (text, type = 'agent_status_update') => ({ kind: 'agent', job: 'a', event: { type, text } });

it("keeps 8 MiB of a run's large stream events, and small ones and results after that", () => {
  const allowance = new StreamAllowance();
  const large = 'x'.repeat(320_000);
  expect(Array.from({ length: 100 }, () => allowance.keeps(fact(large))).filter(Boolean)).toHaveLength(13);
  expect(allowance.keeps(fact('half way'))).toBe(true);
  expect(allowance.keeps(fact(large, 'agent_response'))).toBe(true);
});
