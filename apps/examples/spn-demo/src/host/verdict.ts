import type { Finding, Verdict } from '../vocabulary.js';

export function verdictOf(line: string, findings: readonly Finding[]): Verdict {
  const faulty = findings.filter(({ cause }) => cause !== undefined);
  const places = faulty.map(({ city, port, cause }) => `in ${city} at ${port}: ${cause}`);
  return {
    verdict:
      faulty.length > 0 ? `${line} is broken ${places.join('; and ')}` : `${line} is healthy at both access ports`,
    faultyCities: faulty.map(({ city }) => city),
    findings,
  };
}
