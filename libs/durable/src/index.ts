export * from './durable-store.js';
