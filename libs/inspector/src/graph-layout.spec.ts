import { parseWorkflow } from '../../workflow/src/index.js';
import { layoutOf } from './graph-layout.js';

/** Each step's x, for a workflow given as `{ step: 'its next steps' }`. */
function placesOf(edges) {
  const steps = Object.entries(edges).map(([name, next]) => ({ name, type: 'SelfLoop', next: [...next] }));
  const layout = layoutOf(parseWorkflow({ steps }));
  return Object.fromEntries(steps.map(({ name }, index) => [name, layout.steps[index].x]));
}

it.each([
  ['two that join', { a: 'z', b: 'z', z: '' }, 'ab'],
  ['a fan-out', { r: 'abc', a: 'z', b: 'z', c: 'z', z: '' }, 'abc'],
  ['longer branches', { r: 'ab', a: 'c', b: 'd', c: 'z', d: 'z', z: '' }, 'cd'],
  ['steps without edges', { a: '', b: '', c: '' }, 'abc'],
])('draws parallel steps from left to right as written: %s', (_what, edges, expected) => {
  const x = placesOf(edges);
  expect([...expected].toReversed().toSorted((one, other) => x[one] - x[other])).toEqual([...expected]);
});

it('leaves the written order to untangle edges', () => {
  const x = placesOf({ a: 'y', b: 'z', c: 'y', y: '', z: '' });
  expect(x.b > x.a && x.b < x.c).toBe(false);
});
