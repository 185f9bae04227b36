export * from './postgres-subscriptions.js';
