// Prints its address, closes when its input ends, and must then exit by itself.
import { desk } from './desk.js';
import { startHost } from './host.js';

const server = { grpc: { enabled: true, host: '127.0.0.1', port: 0 } };
const host = await startHost({ platform: process.argv[2], server, providers: [desk()] });
console.log(host.base);
process.stdin.on('end', () => void host.close()).resume();
