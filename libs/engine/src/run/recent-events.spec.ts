import { Holding, memoryBudget } from '../../../platform/src/index.js';
import { RecentEvents } from './recent-events.js';

function afterChatter(count, limit = 1000) {
  const recent = new RecentEvents(limit);
  recent.add({ type: 'start', data: { index: 'start' } });
  const text = 'x'.repeat(320_000);
  for (let index = 0; index < count; index++) recent.add({ type: 'agent_status_update', data: { index, text } });
  return () => recent.toArray().map(({ data }) => data.index);
}

it("keeps the run's own events, and the latest 8 MiB of its agents'", () => {
  expect(afterChatter(100)()).toEqual(['start', 87, 88, 89, 90, 91, 92, 93, 94, 95, 96, 97, 98, 99]);
  expect(afterChatter(100, 3)()).toEqual([97, 98, 99]);
});

it("gives up its agents' events when the budget needs the room", () => {
  const kept = afterChatter(3);
  const all = new Holding();
  all.set(memoryBudget.limit);
  all.release();
  expect(kept()).toEqual(['start']);
});
