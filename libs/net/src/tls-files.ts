import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import tls, { createSecureContext, type SecureContext, type SecureContextOptions } from 'node:tls';
import { readFileBytes, readTextFile } from '../../platform/src/index.js';
import { A2atError, messageOf } from '../../protocol/src/index.js';
import type { TlsSettings } from './tls-policy.js';

const DER_SEQUENCE = 0x30;

export interface LoadedTls {
  readonly context: SecureContext;
  /** The SHA-256 fingerprints of the certificates in `serverCertsPath`. */
  readonly listed: ReadonlySet<string>;
}

/** Reads and checks a policy's files. Node would accept a CA file of any content, and then fail every handshake. */
export function loadTlsFiles(files: TlsSettings): LoadedTls {
  const options: SecureContextOptions = { minVersion: 'TLSv1.2' };
  const cas = files.caCertsPath ? readCertificates(files.caCertsPath).map(String) : undefined;
  const servers = files.serverCertsPath ? readCertificates(files.serverCertsPath) : [];
  options.ca = servers.length > 0 ? [...(cas ?? nodeCas()), ...servers.map(String)] : cas;
  // Without this option, OpenSSL trusts a listed certificate only if it is self-signed and the first with its subject.
  // OpenAN's certificates all have the same subject.
  options.allowPartialTrustChain = servers.length > 0;
  if (files.crlPath) options.crl = readCrls(files.crlPath);
  if (files.clientCertPath && files.clientKeyPath) {
    const key = readPrivateKey(files.clientKeyPath, files.clientKeyPassword);
    const chain = readCertificates(files.clientCertPath);
    const leaf = chain.find((certificate) => certificate.checkPrivateKey(key));
    if (!leaf) throw invalid(files.clientKeyPath, `is not the key of the certificate in ${files.clientCertPath}`);
    options.cert = [leaf, ...chain.filter((certificate) => certificate !== leaf)].join('');
    options.key = key.export({ type: 'pkcs8', format: 'pem' });
  }
  try {
    return { context: createSecureContext(options), listed: new Set(servers.map((each) => each.fingerprint256)) };
  } catch (cause) {
    throw new A2atError('tls.invalid', `The TLS files cannot be used: ${messageOf(cause)}`, { cause });
  }
}

// Only newer versions of Node can list the CAs that were added to the bundled ones.
const nodeCas = () => (tls as { getCACertificates?(): string[] }).getCACertificates?.() ?? tls.rootCertificates;

function readCertificates(path: string): X509Certificate[] {
  const entries = readEntries(path, /^(TRUSTED )?CERTIFICATE$/, 'certificate');
  try {
    return entries.map((entry) => new X509Certificate(entry));
  } catch (cause) {
    throw invalid(path, 'holds a certificate that cannot be read; export it as PEM or DER', cause);
  }
}

// Each list is an entry of its own, since Node reads only the first CRL of a PEM text.
function readCrls(path: string): string[] {
  const crl = readEntries(path, /^X509 CRL$/, 'revocation list').map((entry) =>
    typeof entry === 'string'
      ? entry
      : `-----BEGIN X509 CRL-----\n${entry.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END X509 CRL-----\n`,
  );
  try {
    createSecureContext({ ca: [], crl });
  } catch (cause) {
    throw invalid(path, 'holds a revocation list that cannot be read', cause);
  }
  return crl;
}

export function readPrivateKey(path: string, passphrase = ''): KeyObject {
  const [key = ''] = readEntries(path, /PRIVATE KEY$/, 'private key');
  try {
    return createPrivateKey({ key, format: typeof key === 'string' ? 'pem' : 'der', type: 'pkcs8', passphrase });
  } catch (cause) {
    const hint = passphrase ? 'check its password' : 'if it is encrypted, give its password';
    throw invalid(path, `cannot be read as a PEM or PKCS#8 DER private key; ${hint}`, cause);
  }
}

/** The PEM blocks of a file that have the given label, or the whole of a DER file. */
function readEntries(path: string, label: RegExp, what: string): (string | Buffer)[] {
  const bytes = readFileBytes(path);
  if (bytes[0] === DER_SEQUENCE && !bytes.includes('-----BEGIN')) return [bytes];
  // OpenSSL takes no indentation, and no empty line but the one after an encrypted key's headers.
  const lines = readTextFile(path)
    .split('\n')
    .map((line) => line.trim());
  const text = lines
    .filter(Boolean)
    .join('\n')
    .replace(/^DEK-Info:.*/gm, '$&\n');
  const blocks = text.split(/(?=-----BEGIN )/).flatMap((rest) => {
    const name = /^-----BEGIN ([A-Z\d ]+)-----/.exec(rest)?.[1];
    if (!name || !label.test(name)) return [];
    const footer = `-----END ${name}-----`;
    if (!rest.includes(footer)) throw invalid(path, `holds a ${what} that is cut short`);
    return `${rest.slice(0, rest.indexOf(footer))}${footer}\n`;
  });
  if (blocks.length === 0) throw invalid(path, `holds no ${what} in PEM or DER form`);
  return blocks;
}

function invalid(path: string, problem: string, cause?: unknown): A2atError {
  return new A2atError('tls.invalid', `${path} ${problem}`, { cause });
}
