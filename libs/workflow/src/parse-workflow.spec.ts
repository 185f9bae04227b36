import fc from 'fast-check';
import { thrownBy } from '../../../test/spec-support/errors.js';
import { parseWorkflow } from './parse-workflow.js';

const step = (name, next = [], more = {}) => ({ name, subtasks: [{ agent: 'A', description: name }], next, ...more });
const problemsOf = (steps) => thrownBy(() => parseWorkflow({ steps })).details.problems;

describe('parseWorkflow', () => {
  const expected = {
    id: 'w',
    name: 'w',
    description: '',
    steps: [
      {
        name: 'ask',
        type: 'AnySuccess',
        layer: 0,
        subtasks: [{ agent: 'A', skill: '', description: '诊断', input: { text: 'go' } }],
        next: [{ step: 'merge', condition: '' }],
      },
      {
        name: 'merge',
        type: 'SelfLoop',
        layer: 1,
        subtasks: [],
        next: [{ step: 'end', condition: 'done' }],
        contextFrom: ['ask'],
      },
    ],
  };
  const psop = {
    id: 'w',
    tags: ['ignored'],
    steps: [
      {
        name: 'ask',
        type: 'AllSuccess',
        step_type: 'ANY_SUCCESS',
        subtasks: [{ agent: 'A', description: '诊断', input: 'go', skill: null, status: 'pending' }],
        next: [{ step: 'merge', condition: ' ' }],
        context_from: null,
      },
      { name: 'merge', type: 'selfloop', layer: 1, next: [{ step: 'end', condition: 'done' }], context_from: 'ask' },
    ],
  };
  const yaml = `
id: w
Steps:
  - name: "ask "
    stepType: any-success
    subtasks: { agent: A, description: 诊断, input: { text: go } }
    next: merge
  - name: merge
    Type: SELF_LOOP
    layer: "1"
    contextFrom: [ask]
    next: [{ step: END, condition: done }]
`;

  it.each([
    ['an object', psop],
    ['JSON', JSON.stringify(psop)],
    ['JSON from Windows', `\uFEFF${JSON.stringify(psop, null, 2).replaceAll('\n', '\r\n')}`],
    ["the center's envelope", { code: 200, data: psop }],
    ['YAML as a person types it', yaml],
    ['its own result, through JSON', JSON.stringify(parseWorkflow(psop))],
  ])('reads %s', (_, input) => expect(parseWorkflow(input)).toEqual(expected));

  it('keeps YAML names as typed, and the numbers in input data as numbers', () => {
    const workflow = parseWorkflow(`
id: 007
steps:
  - { name: 1.1, next: [1.10], subtasks: [{ agent: A, input: { data: { ratio: 1.50, on: True } } }] }
  - { name: 1.10 }
`);
    expect([workflow.id, ...workflow.steps.map(({ name }) => name)]).toEqual(['007', '1.1', '1.10']);
    expect(workflow.steps[0].subtasks[0].input).toEqual({ data: { ratio: 1.5, on: true } });
  });

  it('returns a frozen copy', () => {
    const definition = { steps: [step('a')] };
    const workflow = parseWorkflow(definition);
    definition.steps[0].subtasks[0].agent = 'B';
    expect(workflow.steps[0].subtasks[0].agent).toBe('A');
    expect(() => workflow.steps[0].next.push({})).toThrow(TypeError);
    expect(parseWorkflow(workflow)).toBe(workflow);
  });

  it.each([
    [[step('a'), step('a')], 'a', 'duplicate step name'],
    [[step(' ')], undefined, 'blank step name'],
    [[step('retry')], 'retry', 'reserved'],
    [[step('a', [], { type: 'Loop' })], 'a', 'unknown step type "Loop"'],
    [[step('a', ['b'])], 'a', 'unknown target "b"'],
    [[step('a', [null])], 'a', 'must be an object'],
    [[step('a', [{ step: '' }])], 'a', 'blank target'],
    [[step('a', [{ step: 'end', condition: 'x' }, 'end'])], 'a', 'duplicate target "end"'],
    [[step('a', ['a'])], 'a', 'cycle: "a" -> "a"'],
    [[step('r', ['a']), step('a', ['b']), step('b', ['c']), step('c', ['a'])], 'c', 'cycle: "a" -> "b" -> "c" -> "a"'],
    [[step('a', ['b']), step('b', [], { context_from: ['*', 'a'] })], 'b', 'cannot be mixed'],
    [[step('a', [], { context_from: ['x'] })], 'a', 'unknown step "x"'],
    [[step('a'), step('b', [], { context_from: ['a'] })], 'b', '"a" is not an ancestor'],
    [[step('a', [], { subtasks: [{ description: 'x' }] })], 'a', 'names no agent'],
    [[step('a', [], { subtasks: [{ agent: 'A', input: { text: 'x', data: 1 } }] })], 'a', 'exactly one of'],
    [[step('a', [], { layer: 'top' })], 'a', 'whole number'],
    [[step('a', [], { contextFrom: [], context_from: ['*'] })], undefined, 'two spellings'],
    [[], undefined, 'list of 1 to'],
  ])('names the step and the cause (%#)', (steps, name, cause) => {
    const problems = problemsOf(steps);
    expect(problems).toHaveLength(1);
    expect([problems[0].step, problems[0].message]).toEqual([name, expect.stringContaining(cause)]);
  });

  it('reports every problem together', () => {
    const steps = [step('a', ['a', 'x'], { type: '?' }), step('b', ['c']), step('c', ['b']), step('b')];
    const error = thrownBy(() => parseWorkflow({ steps }, 'flow.json'));
    expect(error.code).toBe('workflow.invalid');
    expect(error.message.split('\n')).toEqual([
      'flow.json is invalid:',
      '- step "a" (steps[0].type): unknown step type "?"; use AllSuccess, AnySuccess, SelfLoop',
      '- step "b" (steps[3].name): duplicate step name; see steps[1]',
      '- step "a" (steps[0].next[1]): unknown target "x"',
      '- step "a" (steps[0].next[0]): closes a cycle: "a" -> "a"',
      '- step "c" (steps[2].next[0]): closes a cycle: "b" -> "c" -> "b"',
    ]);
  });

  it('checks distant ancestors on a long chain, and a long cycle, without recursion', () => {
    const chain = Array.from({ length: 20_000 }, (_, i) =>
      step(`s${i}`, [i === 19_999 ? 'end' : `s${i + 1}`], { context_from: i > 1 ? [`s${i >> 1}`] : null }),
    );
    expect(parseWorkflow({ steps: chain }).steps).toHaveLength(20_000);
    expect(problemsOf(chain.with(70, { ...chain[70], context_from: ['s71'] }))).toMatchObject([{ step: 's70' }]);
    expect(problemsOf(chain.with(19_999, step('s19999', ['s0'])))).toMatchObject([{ step: 's19999' }]);
    expect(problemsOf([...chain, step('more')])[0].message).toContain('1 to 20000');
  });

  it('answers any other value with a coded error', () => {
    const anyField = fc.dictionary(fc.constantFrom('name', 'type', 'next', 'subtasks', 'layer'), fc.jsonValue());
    const input = fc.oneof(fc.anything(), fc.record({ steps: fc.array(anyField) }));
    const isReadOrRefused = (value) => {
      try {
        return parseWorkflow(value).steps.length > 0;
      } catch (error) {
        return ['workflow.invalid', 'document.malformed'].includes(error.code);
      }
    };
    fc.assert(fc.property(input, isReadOrRefused), { seed: 1, numRuns: 1000 });
  });
});
