import { randomBytes } from 'node:crypto';
import { FactPacker, FactUnpacker } from './fact-packing.js';

const noise = (chars) => randomBytes(chars / 2).toString('hex');
const streamed = (fields, job = 'a') => ({ kind: 'agent', job, event: { type: 'agent_artifact_update', ...fields } });
const outcome = (outputs, job = 'a') => ({ kind: 'task', job, outcome: { outputs, again: outputs } });

/** Each list is packed by another owner. Gives the size of all that was stored. */
function storedSize(...owners) {
  const text = JSON.stringify(
    owners.flatMap((facts) => {
      const packer = new FactPacker();
      return facts.map((fact) => packer.pack(fact));
    }),
  );
  const unpacker = new FactUnpacker();
  const unpacked = JSON.parse(text).map((fact) => unpacker.unpack(fact));
  expect(JSON.stringify(unpacked) === JSON.stringify(owners.flat())).toBe(true);
  return text.length;
}

describe("a run's stored facts", () => {
  it('hold a text once, though it came in chunks and is joined with another', () => {
    const [chunks, other] = [Array.from({ length: 10 }, () => noise(10_000)), noise(50_000)];
    const whole = chunks.join('');
    const facts = [...chunks, other].map((text) => streamed({ text }));
    expect(storedSize([...facts, outcome([whole, other, `${whole}\n${other}\n`])])).toBeLessThan(153_000);
  });

  it('hold data of many small values once', () => {
    const data = { cells: Array.from({ length: 2000 }, (_, id) => ({ id, name: noise(20) })) };
    expect(storedSize([streamed({ values: [data] }), outcome([data])])).toBeLessThan(JSON.stringify(data).length + 500);
  });

  it('keep jobs apart, and read whole after a takeover', () => {
    const [first, second] = [noise(1000), noise(1000)];
    const before = [streamed({ text: first }), streamed({ text: second }, 'b')];
    const after = [streamed({ text: second }), outcome([first, second]), outcome([second], 'b')];
    expect(storedSize(before, after)).toBeLessThan(6500);
  });

  it('keep data that looks like a reference', () => {
    const data = JSON.parse(
      `{"$":0,"$$":[0,"x"],"a":{"$":[0]},"__proto__":{"$ref":"\\u0000\\ud800"},"b":"${noise(600)}"}`,
    );
    expect(storedSize([streamed({ values: [data] }), outcome([data])])).toBeLessThan(1400);
  });

  it('let go of an artifact that is replaced again and again', () => {
    const packer = new FactPacker();
    const starts = Array.from(
      { length: 6 },
      (_, index) => packer.pack(streamed({ text: `${index}`.repeat(5e6) })).from,
    );
    expect(starts).toEqual([0, 1, 2, 3, 0, 1]);
  });
});
