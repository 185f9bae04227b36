export * from './agent-authenticator.js';
export * from './auth-provider.js';
export { decryptCredential, encryptCredential } from './credential-cipher.js';
