export * from './describe-agent.js';
export * from './publish-card.js';
