export * from './durable.providers.js';
