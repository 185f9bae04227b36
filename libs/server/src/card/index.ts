export * from './card-faults.js';
export * from './describe-agent.js';
export * from './publish-card.js';
