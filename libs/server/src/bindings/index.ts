export * from './endpoint.js';
export * from './grpc-binding.js';
export * from './grpc-credentials.js';
export * from './http-binding.js';
export { operationOf } from './http-dialects.js';
export * from './http-exchange.js';
export * from './http-routes.js';
export * from './refusals.js';
export * from './request-body.js';
