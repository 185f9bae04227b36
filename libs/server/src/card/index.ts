export * from './card-faults.js';
export * from './card-signing.js';
export * from './describe-agent.js';
export * from './publish-card.js';
