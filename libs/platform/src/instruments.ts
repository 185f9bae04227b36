import { metrics, type Counter, type Histogram, type Meter } from '@opentelemetry/api';

export const SCOPE = 'nestjs-a2at';

const SECONDS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800];
const BUCKETS = { s: SECONDS, ms: SECONDS.map((seconds) => seconds * 1000), '{round}': [1, 2, 3, 5, 10] };

// Instruments are cached for each meter, because an app may register its SDK after this module has loaded.
const instruments = new WeakMap<Meter, Map<string, Counter | Histogram>>();

export const histogram = (name: string, unit: keyof typeof BUCKETS): Histogram =>
  instrument(name, (meter) =>
    meter.createHistogram(name, { unit, advice: { explicitBucketBoundaries: BUCKETS[unit] } }),
  );

export const counter = (name: string): Counter => instrument(name, (meter) => meter.createCounter(name));

function instrument<T extends Counter | Histogram>(name: string, create: (meter: Meter) => T): T {
  const meter = metrics.getMeter(SCOPE);
  const known = instruments.get(meter) ?? new Map<string, Counter | Histogram>();
  instruments.set(meter, known);
  if (!known.has(name)) known.set(name, create(meter));
  return known.get(name) as T;
}
