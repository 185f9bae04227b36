import 'reflect-metadata';
import { KeyObject, randomBytes, webcrypto } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;

/** `cert` and `key` are PEM, so this can be spread into the options of `https.createServer`. */
export interface IssuedCertificate {
  readonly cert: string;
  readonly key: string;
  readonly certPath: string;
  readonly keyPath: string;
  readonly serialNumber: string;
}

export interface CertificateOptions {
  /** Names and addresses. By default `localhost`, `127.0.0.1` and `::1`. None leaves the extension out. */
  readonly hosts?: readonly string[];
  readonly commonName?: string;
  readonly expired?: boolean;
  /** Signed by its own key. With no `hosts`, that is what OpenAN's programs generate. */
  readonly selfSigned?: boolean;
}

/** A throwaway CA, whose files live in a temporary folder until `dispose`. */
export class TestCa {
  readonly directory = mkdtempSync(join(tmpdir(), 'a2at-ca-'));
  readonly cert: string;
  readonly certPath: string;
  private written = 0;

  private constructor(
    private readonly certificate: x509.X509Certificate,
    private readonly signingKey: webcrypto.CryptoKey,
  ) {
    this.cert = `${certificate.toString('pem')}\n`;
    this.certPath = this.write('ca.pem', this.cert);
  }

  static async create(): Promise<TestCa> {
    const keys = await newKeys();
    const certificate = await x509.X509CertificateGenerator.createSelfSigned({
      ...validity(false),
      name: `CN=Throwaway CA ${randomBytes(4).toString('hex')}`,
      serialNumber: newSerialNumber(),
      keys,
      signingAlgorithm: ALGORITHM,
      extensions: [
        new x509.BasicConstraintsExtension(true, undefined, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
        await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    return new TestCa(certificate, keys.privateKey);
  }

  /** A certificate that serves both a server and a client. */
  async issue(options: CertificateOptions = {}): Promise<IssuedCertificate> {
    const { hosts = ['localhost', '127.0.0.1', '::1'], commonName = 'throwaway', expired = false } = options;
    const keys = await newKeys();
    const subject = [{ CN: [commonName] }];
    const names = hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }) as const);
    const certificate = await x509.X509CertificateGenerator.create({
      ...validity(expired),
      subject,
      issuer: options.selfSigned ? subject : this.certificate.subject,
      serialNumber: newSerialNumber(),
      publicKey: keys.publicKey,
      signingKey: options.selfSigned ? keys.privateKey : this.signingKey,
      signingAlgorithm: ALGORITHM,
      extensions: [
        ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
        ...(options.selfSigned ? [] : [await x509.AuthorityKeyIdentifierExtension.create(this.certificate.publicKey)]),
      ],
    });
    const cert = `${certificate.toString('pem')}\n`;
    const key = String(KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }));
    const { serialNumber } = certificate;
    return { cert, key, serialNumber, certPath: this.write('cert.pem', cert), keyPath: this.write('key.pem', key) };
  }

  /** A revocation list of exactly these certificates. */
  async revoke(...revoked: readonly IssuedCertificate[]): Promise<{ pem: string; der: Buffer; path: string }> {
    const { notBefore, notAfter } = validity(false);
    const crl = await x509.X509CrlGenerator.create({
      issuer: this.certificate.subject,
      thisUpdate: notBefore,
      nextUpdate: notAfter,
      signingKey: this.signingKey,
      signingAlgorithm: ALGORITHM,
      entries: revoked.map(({ serialNumber }) => ({
        serialNumber,
        revocationDate: notBefore,
        reason: x509.X509CrlReason.keyCompromise,
      })),
    });
    const pem = `${x509.PemConverter.encode(crl.rawData, 'X509 CRL')}\n`;
    return { pem, der: Buffer.from(crl.rawData), path: this.write('crl.pem', pem) };
  }

  /** Writes a new file in the CA's folder, and returns its path. */
  write(name: string, content: string | Uint8Array): string {
    const path = join(this.directory, `${++this.written}-${name}`);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  dispose(): void {
    rmSync(this.directory, { recursive: true, force: true });
  }
}

const newKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);

// The first byte keeps the number positive and of one length.
const newSerialNumber = () => `01${randomBytes(8).toString('hex')}`;

function validity(expired: boolean): { notBefore: Date; notAfter: Date } {
  const now = Date.now();
  return { notBefore: new Date(now - 2 * DAY_MS), notAfter: new Date(now + (expired ? -1 : 30) * DAY_MS) };
}
