import type { CityData, Port } from '../network-data.js';
import type { Finding } from '../vocabulary.js';

const WEAKEST_USABLE_DBM = -24;

/** A serious alarm names the cause. Without one, the port's own readings do. */
export function diagnose({ city, alarms }: CityData, port: Port): Finding {
  const raised = alarms.filter((alarm) => alarm.port === port.name);
  const cause = raised.find(({ severity }) => severity !== 'minor')?.cause ?? causeFromReadings(port);
  const evidence = [
    `port ${port.up ? 'up' : 'down'}`,
    `receive power ${port.rxPowerDbm} dBm`,
    ...raised.map(({ name, severity }) => `${severity} alarm ${name}`),
  ];
  return { city, port: port.name, cause, evidence };
}

function causeFromReadings({ up, rxPowerDbm }: Port): string | undefined {
  if (rxPowerDbm < WEAKEST_USABLE_DBM) return 'too little light reaches the port';
  return up ? undefined : 'the port is shut down';
}
